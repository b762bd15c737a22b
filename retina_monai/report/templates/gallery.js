// The cards of one page, the open image, and their place in the address. Cells become text nodes, never markup.
const PAGE_SIZE = 24;
const byId = (id) => document.getElementById(id);
const counted = (number) => number.toLocaleString("en");

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function badges(cells) {
  const badge = (kind, text, title = "") => element("span", { className: `badge ${kind}`, title }, text);
  const decision = decisionOf(cells.decision);
  return [
    badge(cells.status, cells.status),
    decision !== "undecided" && badge(decision, decision, cells.decision_reason),
    cells.edited && badge("", "corrected", cells.edited),
    cells.duplicate_of && badge("duplicate", "duplicate", `of ${cells.duplicate_of}`),
  ].filter(Boolean);
}

// The heading, the flags' meanings and the table of the open image.
function describe(cells) {
  const flag = (code, [meaning, advice] = data.flags[code] ?? ["", ""]) =>
    element("p", { className: "warning" }, element("b", {}, code), ` ${meaning} ${advice}`);
  const line = ([name, cell]) => element("tr", {}, element("th", {}, name), element("td", {}, cell));
  const notes = [cells.message, cells.duplicate_of && `A duplicate of ${cells.duplicate_of}, and not counted.`];
  byId("title").textContent = cells.input;
  byId("badges").replaceChildren(...badges(cells));
  byId("flags").replaceChildren(
    ...(cells.flags ?? "").split(" ").filter(Boolean).map((code) => flag(code)),
    ...notes.filter(Boolean).map((note) => element("p", {}, note)),
  );
  byId("cells").replaceChildren(...Object.entries(cells).filter(([, cell]) => cell).map(line));
}

// A page's `source` has `load(names)`, which puts columns into `columns`; `cells(rows)`, which gives each row's cells
// by name; `picture(row, cells)` for a card; and `show(row, nextRow)`, which fills the open frame.
class Gallery {
  rows = []; // they stay as they are while an image is open, even if a decision takes one out of the filter
  page = 0;
  opened = -1;
  turn = 0; // so that an answer that comes late is dropped

  constructor(source) {
    this.source = source;
    this.form = byId("view");
    this.fields = [...this.form.elements].filter((field) => field.name);
    this.listen();
  }

  get view() {
    return Object.fromEntries(this.fields.map((field) => [field.name, field.value]));
  }

  set view(values) {
    for (const field of this.fields) field.value = values[field.name] ?? "";
    for (const field of this.fields) field.value ||= ""; // an option that this table lacks
  }

  async start() {
    const address = Object.fromEntries(new URLSearchParams(location.search));
    this.view = address;
    if (!(await this.select(address.image))) return;
    const position = this.rows.indexOf(column("input").indexOf(address.image));
    await (position < 0 ? this.showPage(address.page - 1) : this.open(position));
  }

  // Says whether the view is still the latest. The row of the input `kept` stays, whatever the filters.
  async select(kept) {
    const [view, turn] = [this.view, ++this.turn];
    await this.source.load(neededBy(view).filter((name) => data.names.includes(name) && !columns.has(name)));
    if (turn !== this.turn) return false;
    const { direction, least, most } = this.form.elements;
    direction.disabled = !view.column;
    least.disabled = most.disabled = !isNumeric(view.column);
    const [matches, inputs] = [matching(view), column("input")];
    this.rows = sorted(view.column, view.direction).filter((row) => matches(row) || inputs[row] === kept);
    return true;
  }

  async update(page = 0) {
    if (await this.select()) await this.showPage(page);
  }

  async showPage(wanted) {
    const pages = Math.max(1, Math.ceil(this.rows.length / PAGE_SIZE));
    const page = (this.page = Math.min(Math.max(Math.floor(wanted) || 0, 0), pages - 1));
    const [all, first] = [this.rows, page * PAGE_SIZE];
    this.remember();
    const cells = await this.source.cells(all.slice(first, first + PAGE_SIZE));
    if (all !== this.rows || page !== this.page) return;
    byId("cards").replaceChildren(...cells.map((its, offset) => this.card(first + offset, its)));
    Object.assign(byId("page"), { value: page + 1, max: pages });
    byId("previous").disabled = page === 0;
    byId("next").disabled = page === pages - 1;
    byId("shown").textContent = `${counted(all.length)} of ${counted(data.order.length)} images; page ${counted(page + 1)} of ${counted(pages)}`;
  }

  card(position, cells) {
    const name = this.view.column;
    const button = element("button", { onclick: () => this.open(position) }, this.source.picture(this.rows[position], cells));
    const caption = element(
      "figcaption", {}, ...badges(cells), element("b", {}, cells.input),
      element("div", { className: "value" }, name && `${name}: ${cells[name] || "empty"}`),
      element("div", { className: "muted" }, cells.message),
    );
    return element("figure", { className: "card" }, button, caption);
  }

  async open(position) {
    if (!(position in this.rows)) return;
    const step = position < this.opened ? -1 : 1;
    [this.opened, this.page] = [position, Math.floor(position / PAGE_SIZE)];
    byId("position").textContent = `${counted(position + 1)} of ${counted(this.rows.length)}`;
    byId("before").disabled = position === 0;
    byId("after").disabled = position === this.rows.length - 1;
    if (!byId("row").open) byId("row").showModal();
    byId("row").focus();
    const shown = this.source.show(this.rows[position], this.rows[position + step]);
    this.remember();
    await shown;
  }

  // Back to the page of the last image or, if that has left the filter, of the next one that has not.
  async closed() {
    const following = this.rows.slice(this.opened);
    this.opened = -1;
    if (!(await this.select())) return;
    const left = new Set(this.rows);
    const position = this.rows.indexOf(following.find((row) => left.has(row)) ?? this.rows.at(-1));
    await this.showPage(position / PAGE_SIZE);
    document.querySelectorAll(".card button")[position % PAGE_SIZE]?.focus();
  }

  remember() {
    const place = this.opened < 0 ? { page: this.page && this.page + 1 } : { image: column("input")[this.rows[this.opened]] };
    const query = String(new URLSearchParams(Object.entries({ ...this.view, ...place }).filter(([, value]) => value)));
    history.replaceState(null, "", location.pathname + (query && `?${query}`));
  }

  listen() {
    const { column: sortedBy, least, most } = this.form.elements;
    this.form.oninput = (event) => {
      if (event.target === sortedBy) least.value = most.value = "";
      this.update();
    };
    this.form.onsubmit = (event) => event.preventDefault();
    byId("clear").onclick = () => ((this.view = {}), this.update());
    byId("previous").onclick = () => this.showPage(this.page - 1);
    byId("next").onclick = () => this.showPage(this.page + 1);
    byId("page").onchange = (event) => this.showPage(event.target.valueAsNumber - 1);
    byId("before").onclick = () => this.open(this.opened - 1);
    byId("after").onclick = () => this.open(this.opened + 1);
    byId("close").onclick = () => byId("row").close();
    byId("row").onclose = () => byId("row").open || this.closed();
    document.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!step || !this.takes(event)) return;
      event.preventDefault();
      this.open(this.opened + step);
    });
    for (const button of document.querySelectorAll(".summary button")) {
      button.onclick = async () => {
        this.view = { duplicates: byId("duplicates") ? "hidden" : "", [button.name]: button.value };
        await this.update();
        byId("images").scrollIntoView();
      };
    }
  }

  // Whether a key is meant for the open image.
  takes(event) {
    return byId("row").open && !event.altKey && !event.target.matches("input[type=text]");
  }
}
