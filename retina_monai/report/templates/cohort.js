// Only one page of rows is ever in the document. Cells reach it as text nodes, never as markup.
"use strict";
const PAGE_SIZE = 24;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const form = byId("view");
const view = form.elements;
const column = (name) => data.cells[data.names.indexOf(name)];
const [inputs, statuses, flags, messages, masks] = ["input", "status", "flags", "message", "mask"].map(column);
const isNumeric = (place) => data.numeric.includes(data.names[place]);
const address = (path) => "./" + path.split("/").map(encodeURIComponent).join("/");
const sortedBy = new Map();
let rows = [], page = 0, opened = 0, texts = null;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Empty cells come last in both directions.
function sorted(place, direction) {
  if (place === "") return data.order;
  const cells = data.cells[place];
  const values = isNumeric(place) ? cells.map(parseFloat) : cells;
  const isKnown = (row) => values[row] !== "" && !Number.isNaN(values[row]);
  if (!sortedBy.has(place)) {
    const collate = new Intl.Collator(undefined, { numeric: true }).compare;
    const compare = isNumeric(place) ? (a, b) => values[a] - values[b] : (a, b) => collate(values[a], values[b]);
    sortedBy.set(place, data.order.filter(isKnown).sort(compare));
  }
  const known = sortedBy.get(place);
  return (direction > 0 ? known : [...known].reverse()).concat(data.order.filter((row) => !isKnown(row)));
}

function filters() {
  const tests = [];
  const [status, flag, group, place] = [view.status.value, view.flag.value, view.group.value, view.column.value];
  const [text, least, most] = [view.text.value.toLowerCase(), view.least.valueAsNumber, view.most.valueAsNumber];
  if (status) tests.push((row) => statuses[row] === status);
  if (flag) tests.push((row) => flags[row].split(" ").includes(flag));
  if (group) tests.push((row) => data.groups[row] === Number(group));
  if (!Number.isNaN(least)) tests.push((row) => parseFloat(data.cells[place][row]) >= least);
  if (!Number.isNaN(most)) tests.push((row) => parseFloat(data.cells[place][row]) <= most);
  if (text) {
    const columns = data.cells.filter((_, place) => !isNumeric(place));
    texts ??= inputs.map((_, row) => columns.map((cells) => cells[row]).join("\n").toLowerCase());
    tests.push((row) => texts[row].includes(text));
  }
  return tests;
}

function picture(row) {
  const src = data.previews[row] ?? (data.pictures[row] && address(data.pictures[row]));
  if (!src) return masks[row] ? "a browser can't show this mask" : "no mask";
  return element("img", { src, alt: inputs[row], onerror: (event) => event.target.replaceWith("the picture can't be shown") });
}

function card(row, position) {
  const place = view.column.value;
  const caption = element(
    "figcaption", {},
    element("span", { className: "status" }, statuses[row]),
    element("b", {}, inputs[row]),
    element("div", { className: "value" }, place === "" ? "" : `${data.names[place]}: ${data.cells[place][row] || "empty"}`),
    element("div", { className: "muted" }, messages[row]),
  );
  const figure = element("figure", { className: "card" }, element("button", { onclick: () => showRow(position) }, picture(row)), caption);
  figure.dataset.status = statuses[row];
  return figure;
}

function showRow(position) {
  if (position < 0 || position >= rows.length) return;
  const row = rows[(opened = position)];
  const line = (name, place) => element("tr", {}, element("th", {}, name), element("td", {}, data.cells[place][row]));
  byId("large").replaceChildren(picture(row));
  byId("cells").replaceChildren(...data.names.map(line).filter((_, place) => data.cells[place][row]));
  Object.assign(byId("open-mask"), { href: address(masks[row]), hidden: !masks[row] });
  if (!byId("row").open) byId("row").showModal();
}

function showPage(wanted) {
  const pages = Math.max(1, Math.ceil(rows.length / PAGE_SIZE));
  page = Math.min(Math.max(Math.floor(wanted) || 0, 0), pages - 1);
  const first = page * PAGE_SIZE;
  byId("cards").replaceChildren(...rows.slice(first, first + PAGE_SIZE).map((row, offset) => card(row, first + offset)));
  Object.assign(byId("page"), { value: page + 1, max: pages });
  byId("previous").disabled = page === 0;
  byId("next").disabled = page === pages - 1;
  const count = (number) => number.toLocaleString("en");
  byId("shown").textContent = `${count(rows.length)} of ${count(inputs.length)} images; page ${count(page + 1)} of ${count(pages)}`;
}

function update(event) {
  if (event?.target === view.column) view.least.value = view.most.value = "";
  view.direction.disabled = view.column.value === "";
  view.least.disabled = view.most.disabled = !isNumeric(view.column.value);
  const tests = filters();
  rows = sorted(view.column.value, Number(view.direction.value)).filter((row) => tests.every((test) => test(row)));
  showPage(0);
}

form.oninput = update;
form.onsubmit = (event) => event.preventDefault();
byId("previous").onclick = () => showPage(page - 1);
byId("next").onclick = () => showPage(page + 1);
byId("page").onchange = (event) => showPage(event.target.valueAsNumber - 1);
byId("close").onclick = () => byId("row").close();
byId("row").onkeydown = (event) => {
  if (event.key === "ArrowLeft") showRow(opened - 1);
  if (event.key === "ArrowRight") showRow(opened + 1);
};
for (const button of document.querySelectorAll(".summary button")) {
  button.onclick = () => {
    form.reset();
    view[button.name].value = button.value;
    update();
    byId("images").scrollIntoView();
  };
}
update();
