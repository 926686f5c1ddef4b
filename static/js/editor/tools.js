/** The editor's drawing tools: select, span, box and polygon. */
import { boxOf, clamp, corners, fitted } from "../viewer/outline.js";
import { draw } from "../viewer/svg.js";
import { fingerPx, slackPx } from "../viewer/touch.js";

const HANDLE_PX = 9;
const SAME_CORNER_PX = 6;
const SMALLEST_MM = 1;
const MOST_CORNERS = 24; // an outline with more is only resized as a whole
const SIDES = [[0, 0], [0.5, 0], [1, 0], [1, 0.5], [1, 1], [0.5, 1], [0, 1], [0, 0.5]];

/** Keeps an item on its face. A span has no place across the board, so it is always as wide as the face. */
export function placed(item, box, face) {
  const [width, height] = [clamp(box[2], SMALLEST_MM, face.lengthMm), clamp(box[3], SMALLEST_MM, face.widthMm)];
  const across = item.kind === "span" ? [0, face.widthMm] : [clamp(box[1], 0, face.widthMm - height), height];
  const outline = fitted(item.outline, [clamp(box[0], 0, face.lengthMm - width), across[0], width, across[1]]);
  return { ...item, outline: outline.map((value) => Math.round(100 * value) / 100) };
}

/** The pointer: draws new labels, and moves and resizes the selected one. What it does not take pans the view. */
export class Tools {
  #polygon = null;
  tool = "select";

  constructor(viewer, { onDraw, onChange }) {
    Object.assign(this, { viewer, onDraw, onChange });
    for (const lane of viewer.lanes) {
      lane.element.addEventListener("pointerdown", (event) => this.#press(lane, event));
      lane.element.addEventListener("pointermove", (event) => this.#polygon?.lane === lane && this.#sketch(lane, [...this.#polygon.points, ...this.#on(lane, event)]));
      lane.element.addEventListener("dblclick", (event) => this.tool === "polygon" && (event.stopPropagation(), this.closePolygon()));
    }
  }

  choose(tool) {
    [this.tool, this.#polygon] = [tool, null];
    this.showHandles();
  }

  /** Finishes the polygon that is being drawn, and returns whether there was one. */
  closePolygon() {
    const { lane, points } = this.#polygon ?? {};
    this.#polygon = null;
    this.showHandles();
    if (points?.length >= 6) this.onDraw(lane.face, "polygon", points);
    return Boolean(points);
  }

  showHandles() {
    if (this.#polygon || this.isDragging) return;
    const item = this.viewer.items[this.viewer.selected];
    for (const lane of this.viewer.lanes) lane.overlay.replaceChildren();
    const lane = item && item.state !== "rejected" && this.viewer.detail.lanes.find(({ face }) => face.name === item.face);
    if (!lane?.mmPerPx) return;
    const [x, y, width, height] = boxOf(item.outline);
    const size = Math.max(HANDLE_PX, fingerPx() / 3) * lane.mmPerPx; // as it is seen
    const reach = Math.max(HANDLE_PX, fingerPx()) * lane.mmPerPx; // within which it can be taken
    const hasCorners = item.kind === "polygon" && item.outline.length <= 2 * MOST_CORNERS && Math.max(width, height) > 4 * reach;
    const gap = item.kind === "polygon" || Math.min(width, height) < 2 * reach ? reach : 0; // so that they cover neither corners nor a small item
    const square = (style, left, top, side, data) => draw(lane.overlay, "rect", { class: style, x: left - side / 2, y: top - side / 2, width: side, height: side, ...data });
    if (fingerPx()) square("reach", x + width / 2, y + height / 2, reach, { "data-finding": item.id });
    for (const side of SIDES.filter(([, down]) => item.kind !== "span" || down === 0.5)) {
      const [left, top] = [x + side[0] * width + (2 * side[0] - 1) * gap, y + side[1] * height + (2 * side[1] - 1) * gap];
      square("handle", left, top, size);
      square("reach", left, top, reach, { "data-side": side });
    }
    for (let index = 0; hasCorners && index < item.outline.length; index += 2) {
      draw(lane.overlay, "circle", { class: "handle", cx: item.outline[index], cy: item.outline[index + 1], r: size / 2.4 });
      square("reach", item.outline[index], item.outline[index + 1], reach, { "data-corner": index });
    }
  }

  #on(lane, event) {
    const [x, y] = lane.placeOf(event);
    return [clamp(x, 0, lane.face.lengthMm), clamp(y, 0, lane.face.widthMm)];
  }

  #sketch(lane, outline) {
    lane.overlay.replaceChildren();
    draw(lane.overlay, "polygon", { class: "sketch", points: outline.join(" ") });
  }

  #press(lane, event) {
    const isClose = this.viewer.detail.lanes.includes(lane);
    if (event.button || !(isClose || this.tool === "span")) return;
    const item = this.viewer.items[this.viewer.selected];
    const { side, corner } = event.target.dataset;
    const isOnItem = item?.state !== "rejected" && event.target.closest("[data-finding]")?.dataset.finding === item?.id;
    if (side || corner || (this.tool === "select" && item && isOnItem)) {
      const start = lane.placeOf(event);
      const changed = (now) => this.#altered(item, lane, lane.placeOf(now).map((value, axis) => value - start[axis]), side?.split(",").map(Number), corner);
      this.#drag(lane, event, (now) => changed(now).outline, (now) => this.onChange(changed(now)));
    } else if (this.tool === "polygon") {
      event.stopPropagation();
      this.#addCorner(lane, this.#on(lane, event), event.pointerType === "touch" ? fingerPx() / 2 : SAME_CORNER_PX);
    } else if (this.tool !== "select") {
      const start = this.#on(lane, event);
      const across = (y) => (this.tool === "span" ? [0, lane.face.widthMm] : [start[1], y]);
      const outline = (now, [x, y] = this.#on(lane, now)) => corners(boxOf([start[0], across(y)[0], x, across(y)[1]]));
      this.#drag(lane, event, outline, (now) => this.onDraw(lane.face, this.tool, outline(now)));
    }
  }

  #addCorner(lane, [x, y], closingPx) {
    if (this.#polygon?.lane !== lane) this.choose("polygon");
    const { points } = (this.#polygon ??= { lane, points: [] });
    const isNear = (index, px) => Math.hypot(points.at(index) - x, points.at(index + 1) - y) < px * lane.mmPerPx;
    if (points.length >= 6 && isNear(0, closingPx)) this.closePolygon();
    else if (!isNear(-2, SAME_CORNER_PX)) points.push(x, y);
    if (this.#polygon) this.#sketch(lane, points); // a finger does not hover, so nothing else would show it
  }

  #altered(item, { face }, steps, side, corner) {
    if (corner) {
      const limits = [face.lengthMm, face.widthMm];
      const outline = item.outline.map((value, index) => (index >> 1 === corner >> 1 ? clamp(value + steps[index % 2], 0, limits[index % 2]) : value));
      return placed({ ...item, outline }, boxOf(outline), face);
    }
    const box = boxOf(item.outline);
    if (!side) return placed(item, [box[0] + steps[0], box[1] + steps[1], box[2], box[3]], face);
    const edge = (axis, end) => clamp(box[axis] + end * box[2 + axis] + (side[axis] === end ? steps[axis] : 0), 0, axis ? face.widthMm : face.lengthMm);
    return placed(item, boxOf([edge(0, 0), edge(1, 0), edge(0, 1), edge(1, 1)]), face);
  }

  #drag(lane, press, outlineAt, finish) {
    press.stopPropagation();
    const listening = new AbortController();
    const options = { signal: listening.signal };
    const end = (event) => {
      listening.abort();
      this.isDragging = false;
      if (event.type === "pointerup" && Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) >= slackPx(event)) finish(event);
      this.showHandles();
    };
    this.isDragging = true;
    lane.element.setPointerCapture(press.pointerId);
    lane.element.addEventListener("pointermove", (event) => this.#sketch(lane, outlineAt(event)), options);
    for (const type of ["pointerup", "pointercancel"]) lane.element.addEventListener(type, end, options);
  }
}
