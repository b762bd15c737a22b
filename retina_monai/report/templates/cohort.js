// The report holds every cell itself.
const address = (path) => "./" + path.split("/").map(encodeURIComponent).join("/");
const cellsOf = (row) => Object.fromEntries(data.names.map((name) => [name, column(name)[row]]));
data.names.forEach((name, place) => columns.set(name, data.cells[place]));

function picture(row, cells) {
  const src = data.previews[row] ?? (data.pictures[row] && address(data.pictures[row]));
  if (!src) return cells.mask ? "a browser can't show this mask" : "no mask";
  return element("img", { src, alt: cells.input, onerror: (event) => event.target.replaceWith("the picture can't be shown") });
}

function show(row) {
  const cells = cellsOf(row);
  describe(cells);
  byId("large").replaceChildren(picture(row, cells));
  Object.assign(byId("open-mask"), { href: address(cells.mask), hidden: !cells.mask });
}

new Gallery({ load() {}, cells: (rows) => rows.map(cellsOf), picture, show }).start();
