// The page holds only the columns that its filters need, and asks the server for the rest.
const rowAddress = (row, part = "") => `/rows/${data.ids[row]}${part}`;

class ServerError extends Error {}

// An answer with an error may still have the row as it now is.
async function ask(address, change) {
  const sending = change && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(change) };
  const answer = await fetch(address, sending).then((response) => response.json()).catch(() => {
    throw new ServerError("the server does not answer, so nothing can be saved; start retina-monai review again");
  });
  if (answer.error && !answer.cells) throw new ServerError(answer.error);
  return answer;
}

async function load(names) {
  const answers = await Promise.all(names.map((name) => ask(`/column?${new URLSearchParams({ name })}`)));
  if (answers.some((cells) => cells.length !== data.ids.length)) location.reload(); // it has been segmented again since
  names.forEach((name, place) => columns.set(name, answers[place]));
}

function takeCells(row, cells) {
  for (const [name, held] of columns) {
    if (held[row] !== cells[name]) memo.clear();
    held[row] = cells[name];
  }
}

async function cellsOf(rows) {
  const answers = await ask(`/cells?${rows.map((row) => `id=${data.ids[row]}`).join("&")}`);
  rows.forEach((row, place) => takeCells(row, answers[place]));
  return answers;
}

// Null for a photograph that is not where it was.
function photographOf(row) {
  const image = element("img", { src: rowAddress(row, "/photograph.jpg"), alt: "" });
  return image.decode().then(() => image, () => null);
}
