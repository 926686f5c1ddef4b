/** The small picture of the whole board, above the close view. */
import { make } from "../dom.js";
import { Lane } from "./lane.js";
import { drawRuler } from "./ruler.js";

const MAX_LANE_PX = 64;

/** The whole board above the pieces that it gives, with a frame around the part that the close view shows. */
export class Overview {
  constructor(element, board, lookAt) {
    Object.assign(this, { element, board });
    this.box = element.querySelector(".lanes");
    this.lanes = board.faces.map((face) => new Lane(this.box, board, face));
    const follow = (event) => lookAt((event.clientX - this.box.getBoundingClientRect().left) * this.mmPerPx);
    element.addEventListener("pointerdown", (event) => {
      element.setPointerCapture(event.pointerId);
      follow(event);
    });
    element.addEventListener("pointermove", (event) => element.hasPointerCapture(event.pointerId) && follow(event));
    this.layOut();
  }

  layOut() {
    const { lengthMm, heightMm, hasScale } = this.board;
    this.mmPerPx = Math.max(lengthMm / this.box.clientWidth, heightMm / MAX_LANE_PX);
    this.box.style.height = `${this.lanes.length * (heightMm / this.mmPerPx + 2)}px`;
    this.element.querySelector(".pieces").style.width = `${lengthMm / this.mmPerPx}px`;
    for (const lane of this.lanes) lane.show(0, 0, this.mmPerPx, lane.size);
    if (hasScale) drawRuler(this.element.querySelector(".ruler"), 0, this.mmPerPx, lengthMm);
  }

  showPieces(pieces) {
    const share = (mm) => `${(100 * mm) / this.board.lengthMm}%`;
    const bars = pieces.map(({ startMm, endMm, grade, shade }) => {
      const bar = make("span", { className: shade }, make("b", {}, grade), ` ${((endMm - startMm) / 1000).toFixed(2)} m`);
      Object.assign(bar.style, { left: share(startMm), width: share(endMm - startMm) });
      return bar;
    });
    this.element.querySelector(".pieces").replaceChildren(...bars);
  }

  frame(fromMm, toMm) {
    const [from, to] = [Math.max(fromMm, 0), Math.min(toMm, this.board.lengthMm)];
    Object.assign(this.box.querySelector(".window").style, { left: `${from / this.mmPerPx}px`, width: `${(to - from) / this.mmPerPx}px` });
  }
}
