// The photograph, to zoom and to pan. Points are [x, y] in the file's own pixels.
const LEAST_DRAG = 4; // pixels of the screen, under which a press is a click
const MOST_SCALE = 12;

class Stage {
  size = [1, 1];
  scale = 1;
  shift = [0, 0];
  isFitted = true;
  pointer = null;

  // `tool` has `hover(point)` and `click(point, target)`, and `grab(point, target)`, which may return what to drag.
  constructor(tool) {
    this.tool = tool;
    this.frame = byId("stage");
    this.listen();
  }

  show(photograph, size) {
    byId("photograph").replaceChildren(photograph ?? "");
    this.size = size;
    this.fit();
  }

  get room() {
    return [this.frame.clientWidth, this.frame.clientHeight];
  }

  get leastScale() {
    return Math.min(...this.room.map((side, axis) => side / this.size[axis]));
  }

  fit() {
    this.isFitted = true;
    this.place(this.leastScale, [0, 0]);
  }

  // The point under the pointer, or else in the middle, stays where it is.
  zoom(wanted) {
    const scale = Math.min(Math.max(wanted, Math.min(this.leastScale, 1)), MOST_SCALE);
    const pivot = this.pointer ?? this.room.map((side) => side / 2);
    this.isFitted = false;
    this.place(scale, pivot.map((at, axis) => at - ((at - this.shift[axis]) * scale) / this.scale));
  }

  place(scale, shift) {
    const spare = this.room.map((side, axis) => side - this.size[axis] * scale);
    this.scale = scale || 1;
    this.shift = shift.map((at, axis) => (spare[axis] > 0 ? spare[axis] / 2 : Math.min(0, Math.max(at, spare[axis]))));
    const transform = `translate(${this.shift[0]}px, ${this.shift[1]}px) scale(${this.scale})`;
    byId("photograph").style.transform = byId("world").style.transform = transform;
    this.frame.style.setProperty("--scale", this.scale);
    this.frame.classList.toggle("close", scale > 2);
  }

  // Notes where the pointer is in the frame, and gives its point.
  follow(event) {
    const { left, top } = this.frame.getBoundingClientRect();
    this.pointer = [event.clientX - left, event.clientY - top];
    return this.pointer.map((at, axis) => (at - this.shift[axis]) / this.scale);
  }

  listen() {
    const frame = this.frame;
    let press = null;
    frame.onpointerdown = (event) => {
      if (event.button || !event.isPrimary || event.target.closest("#zoom")) return;
      const held = this.tool.grab(this.follow(event), event.target);
      press = { held, target: event.target, from: this.pointer, shift: this.shift, isDrag: false };
      frame.setPointerCapture(event.pointerId);
    };
    frame.onpointermove = (event) => {
      if (!event.isPrimary) return;
      const point = this.follow(event);
      if (event.target.closest("#zoom")) return frame.onpointerleave();
      if (!press) return this.tool.hover(event.target.closest(".handle") ? null : point);
      const way = this.pointer.map((at, axis) => at - press.from[axis]);
      if (!(press.isDrag ||= Math.hypot(...way) > LEAST_DRAG)) return;
      if (press.held) press.held.move(point);
      else this.place(this.scale, press.shift.map((at, axis) => at + way[axis]));
    };
    frame.onpointerup = (event) => {
      if (!press || !event.isPrimary) return;
      const { held, target, isDrag } = press;
      press = null;
      if (isDrag) held?.drop(this.follow(event));
      else this.tool.click(this.follow(event), target);
    };
    frame.onpointercancel = () => (press = null);
    frame.onpointerleave = () => ((this.pointer = null), this.tool.hover(null));
    frame.ondragstart = () => false;
    frame.onwheel = (event) => {
      event.preventDefault();
      this.follow(event);
      this.zoom(this.scale * 2 ** (-event.deltaY / (event.ctrlKey ? 100 : 400))); // a pinch comes with Ctrl
    };
    byId("zoom-in").onclick = () => this.zoom(this.scale * 1.5);
    byId("zoom-out").onclick = () => this.zoom(this.scale / 1.5);
    byId("zoom-fit").onclick = () => this.fit();
    byId("zoom-full").onclick = () => (this.scale === 1 ? this.fit() : this.zoom(1));
    new ResizeObserver(() => (this.isFitted ? this.fit() : this.place(this.scale, this.shift))).observe(frame);
  }
}
