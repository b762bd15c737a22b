// The open image: decisions, and the tools that correct it.
const TRACING_DELAY = 120; // milliseconds, so that an image that is only passed is not traced
const USUAL_DISC = 0.125; // of the field
const options = byId("options").elements;
const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;
let wanted = null; // the row that is to be shown
let shown = null; // { row, state, tracing, segments } of the one that is; nothing unseen can be changed
let ahead = null; // { row, photograph } of the next
let passed = null; // { position, row, state } of the decision that led on to this image
let isBusy = false, toastTimer = 0;

function tell(text, isError = false) {
  clearTimeout(toastTimer);
  Object.assign(byId("toast"), { textContent: sentence(text), hidden: false, className: isError ? "error" : "" });
  toastTimer = setTimeout(() => (byId("toast").hidden = true), isError ? 10000 : 2500);
  Object.assign(byId("fault"), { textContent: sentence(text), hidden: byId("row").open });
}

function setBusy(value) {
  byId("row").classList.toggle("busy", (isBusy = value));
}

async function show(row, nextRow) {
  const turn = (wanted = { row });
  const photograph = ahead?.row === row ? ahead.photograph : photographOf(row);
  [shown, passed] = [null, null];
  setBusy(true);
  byId("cards").replaceChildren(); // which frees the connections that their pictures hold
  const [state, image] = await Promise.all([ask(rowAddress(row)), photograph]);
  if (turn !== wanted) return;
  const { width = image?.width ?? 1, height = image?.height ?? 1 } = state.drawing ?? {};
  stage.show(image, [width, height]);
  byId("absent").textContent = image ? "" : state.drawing ? "The photograph is no longer where it was." : "There is no picture.";
  byId("reason").value = state.cells.decision_reason;
  drawTracing();
  draw(row, state);
  setBusy(false);
  if (nextRow !== undefined && ahead?.row !== nextRow) {
    shown.tracing.then(() => turn === wanted && (ahead = { row: nextRow, photograph: photographOf(nextRow) }));
  }
}

function draw(row, state, earlier = state) {
  const { cells, drawing } = state;
  const pause = new Promise((resume) => setTimeout(resume, earlier === state ? TRACING_DELAY : 0));
  const now = (shown = { row, state, segments: [] });
  now.tracing = pause.then(async () => {
    const tracing = shown === now && (await ask(rowAddress(row, "/tracing")));
    if (shown !== now) return;
    if (tracing.version !== state.version) return draw(row, await ask(rowAddress(row)), state);
    now.segments = tracing.segments;
    drawTracing(tracing, drawing?.factors);
  });
  takeCells(row, cells);
  describe(cells);
  drawFigures(cells, earlier.cells);
  drawMasks(drawing);
  drawLandmarks(drawing ? landmarksOf(cells) : {}, drawing?.factors);
  tool.hover(null);
  byId("accept").ariaPressed = decisionOf(cells.decision) === "accepted";
  byId("reject").ariaPressed = decisionOf(cells.decision) === "rejected";
  byId("undecide").disabled = !cells.decision;
  offerUndo(state.undoable);
  Object.assign(byId("trouble"), { textContent: `The table can't be written yet: ${state.trouble}`, hidden: !state.trouble });
  byId("options").hidden = !drawing;
  if (drawing) offerOptions(drawing);
}

function drawFigures(cells, earlier) {
  const figure = (cell) => (cell ? Number(cell).toPrecision(4) : "empty");
  const figures = cells.mask ? data.figures : [];
  byId("readout").replaceChildren(...figures.slice(0, 3).map(([name]) => element("div", {}, `${name} ${figure(cells[name])}`)));
  byId("figures").replaceChildren(...figures.map(([name, title]) => {
    const [now, was] = [figure(cells[name]), figure(earlier[name])];
    const change = element("td", { className: "muted" }, now === was ? "" : `was ${was}`);
    return element("tr", { title, className: now === was ? "" : "moved" }, element("th", {}, name), change, element("td", {}, now));
  }));
}

function offerUndo(what) {
  Object.assign(byId("undo"), { disabled: !what, title: what && `Undo: ${what}` });
}

function offerOptions({ hasAnatomy, paths }) {
  const ofAnatomy = "tool-turn tool-disc tool-fovea show-arteries show-veins show-landmarks show-zones show-entered";
  for (const id of ofAnatomy.split(" ")) byId(id).hidden = !hasAnatomy;
  byId("show-vessels").hidden = hasAnatomy && !paths.vessels;
  if (byId(`tool-${options.tool.value}`).hidden) options.tool.value = "none";
}

// Gives the row's new state, if the change was made.
async function change(request, { row, state } = shown ?? {}) {
  if (isBusy || !state) return null;
  const turn = wanted;
  setBusy(true);
  const answer = await ask(rowAddress(row), { ...request, version: state.version }).catch((error) => ({ ...state, error: error.message }));
  takeCells(row, answer.cells);
  if (turn === wanted) setBusy(false);
  if (turn === wanted && row === shown.row) draw(row, answer, state);
  if (answer.error) return tell(answer.error, true);
  tell(request.action === "undo" ? `undone: ${answer.done}` : request.action === "decide" ? `${answer.done}: ${answer.cells.input}` : answer.done);
  return answer;
}

async function decide(decision) {
  const [position, turn] = [gallery.opened, wanted];
  const isRevised = shown?.state.cells.decision && decision !== decisionOf(shown.state.cells.decision);
  if (isRevised && byId("reason").value === shown.state.cells.decision_reason) byId("reason").value = ""; // it was the other's
  const state = await change({ action: "decide", decision, reason: byId("reason").value });
  if (!state || !decision || turn !== wanted) return;
  if (position + 1 === gallery.rows.length) return tell(`${decision}; that was the last of these images`);
  const opening = gallery.open(position + 1), next = wanted;
  await opening;
  if (next !== wanted) return;
  passed = { position, row: turn.row, state, from: shown.state.version };
  offerUndo(`${decision} ${state.cells.input}`);
}

// Straight after a decision, it is that decision which is undone, though the next image is showing.
async function undo() {
  const back = passed?.from === shown?.state.version && passed;
  if (!(await change({ action: "undo" }, back || undefined))) return;
  if (back) await gallery.open(back.position);
  else byId("reason").value = shown?.state.cells.decision_reason ?? "";
}

const tool = {
  segmentsAt(point) {
    if (!point || !shown || !["turn", "remove"].includes(options.tool.value)) return [];
    const isSeen = (one) => !["bare", `no-${one.kind}`].some((name) => byId("work").classList.contains(name));
    return pointedAt(point, shown.segments.filter(isSeen), options.reach.value, stage.scale);
  },

  hover(point) {
    const segments = this.segmentsAt(point);
    drawPointed(segments, stage.scale);
    byId("stage").classList.toggle("aiming", segments.length > 0 || ["disc", "fovea"].includes(options.tool.value));
  },

  async click([x, y], target) {
    const [action, at, handle] = [options.tool.value, shown, target.closest(".handle")];
    if (!at?.state.drawing || isBusy) return;
    if (action === "disc" || action === "fovea") {
      const diameter = landmarksOf(at.state.cells).disc?.diameter ?? USUAL_DISC * at.state.drawing.field;
      return change({ action, to: { x, y, diameter } });
    }
    if (handle) return action === "remove" && change({ action: handle.id === "fovea-handle" ? "fovea" : "disc", to: null });
    await at.tracing.catch(() => draw(at.row, at.state)); // the server may be back by now
    const segments = at === shown ? this.segmentsAt([x, y]) : [];
    drawPointed(segments, stage.scale);
    if (segments.length) await change({ action, segments: segments.map((one) => one.number) });
  },

  grab(from, target) {
    const handle = target.closest(".handle, #disc-shape")?.id;
    if (!handle || !shown || isBusy) return null;
    const [landmarks, action] = [landmarksOf(shown.state.cells), handle === "fovea-handle" ? "fovea" : "disc"];
    const [start, { factors }] = [landmarks[action], shown.state.drawing];
    const dragged = ([x, y]) =>
      handle === "size-handle"
        ? { ...start, diameter: 2 * restoredDistance([x, y], [start.x, start.y], factors) }
        : { ...start, x: start.x + x - from[0], y: start.y + y - from[1] };
    return {
      move: (point) => drawLandmarks({ ...landmarks, [action]: dragged(point) }, factors, landmarks.disc),
      drop: (point) => change({ action, to: dragged(point) }),
    };
  },
};

function picture(row, cells) {
  const onerror = (event) => event.target.replaceWith("no picture");
  return cells.mask ? element("img", { src: rowAddress(row, "/thumbnail.jpg"), alt: cells.input, loading: "lazy", onerror }) : "no mask";
}

function recount() {
  const decided = (decision) => `${counted(data.order.filter(matching({ duplicates: "hidden", decision })).length)} ${decision}`;
  byId("progress").textContent = ["accepted", "rejected", "undecided"].map(decided).join(", ");
  for (const button of document.querySelectorAll(".summary td button")) {
    const count = data.order.filter(matching({ duplicates: "hidden", [button.name]: button.value })).length;
    button.parentElement.nextElementSibling.textContent = counted(count);
  }
}

const stage = new Stage(tool);
const gallery = new Gallery({ load, cells: cellsOf, picture, show });
byId("begin").onclick = () => gallery.open(gallery.page * PAGE_SIZE);
byId("accept").onclick = () => decide("accepted");
byId("reject").onclick = () => decide("rejected");
byId("undecide").onclick = () => decide("");
byId("undo").onclick = undo;
byId("row").addEventListener("close", () => byId("row").open || ((wanted = shown = null), recount()));
byId("options").onchange = () => {
  const isStyle = (box) => ["outlines", "bare"].includes(box.value);
  byId("work").className = [...options.show].filter((box) => box.checked === isStyle(box)).map((box) => (isStyle(box) ? "" : "no-") + box.value).join(" ");
  tool.hover(null);
};
byId("reason").onkeydown = (event) => {
  if (!["Enter", "Escape"].includes(event.key) || event.isComposing) return;
  event.preventDefault();
  byId("row").focus();
  if (event.key === "Enter") decide(byId("accept").ariaPressed === "true" ? "accepted" : "rejected");
};
document.addEventListener("keydown", (event) => {
  if (!gallery.takes(event) || event.repeat) return;
  const letter = event.key.toUpperCase().replace("=", "+");
  const key = event.ctrlKey || event.metaKey ? letter === "Z" && !event.shiftKey && "U" : letter;
  const control = [...document.querySelectorAll("[data-key]")].find((one) => one.dataset.key === key);
  if (!control || control.closest("[hidden]")) return;
  event.preventDefault();
  if (key === "R" && event.shiftKey) byId("reason").focus(), byId("reason").select();
  else control.click();
});
window.onunhandledrejection = (event) => {
  if (event.reason instanceof ServerError) event.preventDefault();
  tell(event.reason.message, true);
};
gallery.start().then(recount);
