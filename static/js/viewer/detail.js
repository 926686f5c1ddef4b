/** The close view of a board, with its zooming and panning. */
import { Lane } from "./lane.js";
import { boxOf, clamp } from "./outline.js";
import { drawRuler } from "./ruler.js";
import { slackPx } from "./touch.js";

const CLOSEST_MM_PER_PX = 0.06;
const END_MARGIN_MM = 10;
const EASING_MS = 70;

/** The close view. All faces zoom and pan together. A view is {alongMm, acrossMm, mmPerPx}, of its middle. */
export class Detail {
  #frame = 0;

  constructor(element, board, { onMove, onPick }) {
    Object.assign(this, { board, onMove, onPick });
    this.ruler = element.querySelector(".ruler");
    this.box = element.querySelector(".lanes");
    this.lanes = board.faces.map((face) => new Lane(this.box, board, face));
    this.view = this.goal = { alongMm: 0, acrossMm: 0, mmPerPx: 1 };
    this.#listenToWheel();
    this.#listenToPointers();
  }

  get fitMmPerPx() {
    return this.board.heightMm / this.lanes[0].element.clientHeight;
  }

  get spanMm() {
    return this.box.clientWidth * this.goal.mmPerPx;
  }

  go(change, smoothly = true) {
    const { lengthMm, heightMm } = this.board;
    const wanted = { ...this.goal, ...change };
    const mmPerPx = this.#allowedZoom(wanted.mmPerPx);
    const half = (this.box.clientWidth * mmPerPx) / 2;
    const slack = Math.max(0, (heightMm - this.lanes[0].element.clientHeight * mmPerPx) / 2);
    const alongMm = clamp(wanted.alongMm, half - END_MARGIN_MM, lengthMm + END_MARGIN_MM - half);
    this.goal = { alongMm, acrossMm: clamp(wanted.acrossMm, -slack, slack), mmPerPx };
    if (!smoothly || matchMedia("(prefers-reduced-motion: reduce)").matches) this.view = this.goal;
    this.lastTime = performance.now();
    this.#frame ||= requestAnimationFrame(() => this.#step());
  }

  /** Zooms so that the wood under `point`, a place on the screen, stays there. */
  zoom(factor, point = null, smoothly = true) {
    const mmPerPx = this.#allowedZoom(this.goal.mmPerPx / factor);
    const [x, y] = point ? this.#fromMiddle(point) : [0, 0];
    const gain = this.goal.mmPerPx - mmPerPx;
    this.go({ mmPerPx, alongMm: this.goal.alongMm + x * gain, acrossMm: this.goal.acrossMm + y * gain }, smoothly);
  }

  pan(xPx, yPx, smoothly = true) {
    const { alongMm, acrossMm, mmPerPx } = this.goal;
    this.go({ alongMm: alongMm + xPx * mmPerPx, acrossMm: acrossMm + yPx * mmPerPx }, smoothly);
  }

  showFinding(finding, smoothly = true) {
    const [x, y, width, height] = boxOf(finding.outline);
    const face = this.board.faces.find(({ name }) => name === finding.face);
    const mmPerPx = Math.max(Math.min(this.goal.mmPerPx, this.fitMmPerPx), (1.15 * width) / this.box.clientWidth);
    this.go({ alongMm: x + width / 2, acrossMm: y + height / 2 - face.widthMm / 2, mmPerPx }, smoothly);
  }

  #allowedZoom(mmPerPx) {
    const whole = (this.board.lengthMm + 2 * END_MARGIN_MM) / this.box.clientWidth;
    return clamp(mmPerPx, CLOSEST_MM_PER_PX, Math.max(whole, this.fitMmPerPx));
  }

  #fromMiddle({ clientX, clientY }) {
    const boxes = this.lanes.map((lane) => lane.element.getBoundingClientRect());
    const box = boxes.find(({ bottom }) => clientY <= bottom) ?? boxes.at(-1);
    return [clientX - box.left - box.width / 2, clientY - box.top - box.height / 2];
  }

  #step() {
    const now = performance.now();
    const share = 1 - Math.exp((this.lastTime - now) / EASING_MS);
    this.lastTime = now;
    const { view, goal } = this;
    const offPx = Math.hypot(goal.alongMm - view.alongMm, goal.acrossMm - view.acrossMm) / goal.mmPerPx;
    const arrived = offPx < 0.5 && Math.abs(view.mmPerPx / goal.mmPerPx - 1) < 0.002;
    this.view = arrived ? goal : Object.fromEntries(Object.keys(goal).map((key) => [key, view[key] + share * (goal[key] - view[key])]));
    this.#frame = arrived || !this.box.isConnected ? 0 : requestAnimationFrame(() => this.#step());
    if (!this.box.isConnected) return;

    const { alongMm, acrossMm, mmPerPx } = this.view;
    const widthPx = this.box.clientWidth;
    const leftMm = alongMm - (widthPx * mmPerPx) / 2;
    const { size } = this.lanes[0];
    for (const lane of this.lanes) lane.show(leftMm, acrossMm, mmPerPx, size, offPx < widthPx); // no tiles for wood that flies by
    if (this.board.hasScale) drawRuler(this.ruler, leftMm, mmPerPx, this.board.lengthMm);
    this.onMove(leftMm, leftMm + widthPx * mmPerPx);
  }

  #listenToWheel() {
    const onWheel = (event) => {
      event.preventDefault();
      const [x, y] = [event.deltaX, event.deltaY].map((delta) => delta * (event.deltaMode ? 30 : 1));
      if (event.shiftKey || Math.abs(x) > Math.abs(y)) this.pan(x || y, 0);
      else this.zoom(Math.exp(clamp(-y * (event.ctrlKey ? 0.01 : 0.002), -0.5, 0.5)), event); // a pinch comes with ctrlKey
    };
    this.box.addEventListener("wheel", onWheel, { passive: false });
  }

  #listenToPointers() {
    const pointers = new Map();
    let travelledPx = 0;
    let pressed = null;
    const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    this.box.addEventListener("pointerdown", (event) => {
      if (event.button > 1) return;
      [travelledPx, pressed] = [0, event.target.closest("[data-finding]")];
      pointers.set(event.pointerId, event);
      this.box.setPointerCapture(event.pointerId);
    });
    this.box.addEventListener("pointermove", (event) => {
      const before = pointers.get(event.pointerId);
      if (!before) return;
      const other = [...pointers.values()].find((pointer) => pointer !== before);
      travelledPx += apart(before, event);
      if (other) this.zoom(apart(event, other) / (apart(before, other) || 1), other, false);
      else this.pan(before.clientX - event.clientX, before.clientY - event.clientY, false);
      pointers.set(event.pointerId, event);
    });
    this.box.addEventListener("pointerup", (event) => {
      if (pointers.delete(event.pointerId) && travelledPx < slackPx(event)) this.onPick(pressed?.dataset.finding, event);
    });
    this.box.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
    this.box.addEventListener("dblclick", (event) => this.zoom(2, event));
  }
}
