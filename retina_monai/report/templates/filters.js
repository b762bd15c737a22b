// Which rows a view of the table shows, and in what order. A row is its place in the table.
const data = JSON.parse(document.getElementById("data").textContent);
const columns = new Map(); // by name: those that the page holds so far
const memo = new Map(); // what was worked out from them, to be cleared when a cell changes
const FILTERED = ["input", "status", "flags", "decision", "edited", "duplicate_of"];

const remembered = (key, make) => (memo.has(key) ? memo : memo.set(key, make())).get(key);
const column = (name) => columns.get(name) ?? remembered("empty", () => data.order.map(() => ""));
const folded = (text) => text.normalize("NFKC").toLowerCase().trim();
const decisionOf = (cell = "") => ["accepted", "rejected"].find((word) => word === cell.toLowerCase()) ?? "undecided";
const neededBy = (view) => [...FILTERED, view.column, ...(view.text.trim() ? data.searched : [])];

function isNumeric(name) {
  if (!name || data.texts.includes(name)) return false;
  return remembered(`numeric ${name}`, () => column(name).every((cell) => !Number.isNaN(Number(cell))));
}

// Empty cells come last in both directions.
function sorted(name, isFalling) {
  if (!name) return data.order;
  const cells = column(name);
  const known = remembered(`sorted ${name}`, () => {
    const [numbers, collate] = [cells.map(Number), new Intl.Collator(undefined, { numeric: true }).compare];
    const compare = isNumeric(name) ? (a, b) => numbers[a] - numbers[b] : (a, b) => collate(cells[a], cells[b]);
    return data.order.filter((row) => cells[row]).sort(compare);
  });
  return (isFalling ? [...known].reverse() : known).concat(data.order.filter((row) => !cells[row]));
}

// A subject's name finds that subject alone. A number is never a part of a longer one, nor a figure in a message.
function search(text) {
  const cellsOf = (name) => remembered(`folded ${name}`, () => column(name).map(folded));
  const subjects = cellsOf("subject");
  if (subjects.includes(text)) return (row) => subjects[row] === text;
  const isNumber = /^\d+$/.test(text);
  const whole = isNumber && new RegExp(`(?<!\\d)${text}(?!\\d)`);
  const searched = data.searched.filter((name) => !isNumber || name !== "message").map(cellsOf);
  return (row) => searched.some((cells) => (whole ? whole.test(cells[row]) : cells[row].includes(text)));
}

// `view` has the values of the form's fields; those that it lacks filter nothing.
function matching(view) {
  const [statuses, flags, decisions, edits, originals] = FILTERED.slice(1).map(column);
  const [values, group, text] = [column(view.column), data.groupNames.indexOf(view.group), folded(view.text ?? "")];
  const tests = [
    view.status && ((row) => statuses[row] === view.status),
    view.decision && ((row) => decisionOf(decisions[row]) === view.decision),
    view.flag && ((row) => flags[row].split(" ").includes(view.flag)),
    view.group && ((row) => data.groups[row] === group),
    view.edited && ((row) => Boolean(edits[row]) === (view.edited === "yes")),
    view.duplicates && ((row) => Boolean(originals[row]) === (view.duplicates === "only")),
    view.least && ((row) => parseFloat(values[row]) >= Number(view.least)),
    view.most && ((row) => parseFloat(values[row]) <= Number(view.most)),
    text && search(text),
  ].filter(Boolean);
  return (row) => tests.every((test) => test(row));
}
