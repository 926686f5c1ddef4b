/** Draws one face of a board, for both the overview and the close view. */
import { make } from "../dom.js";
import { boxOf } from "./outline.js";
import { draw, set } from "./svg.js";
import { tileLevel, tilesFor } from "./tiles.js";

const ANOMALY_RADIUS_MM = 35;
const MOST_NAMED = 4; // the names of more deciding findings on one face would cover each other

/** One face: image tiles under outlines, in two SVG layers whose units are millimetres. */
export class Lane {
  #tiles = new Set();
  #drawn = new Map();
  #inRelief = false;

  constructor(container, board, face) {
    Object.assign(this, { board, face, element: container.appendChild(make("div", { className: "lane" })) });
    this.wood = draw(this.element, "svg", { class: "wood", preserveAspectRatio: "none", role: "img", "aria-label": `The ${face.name} face` });
    this.svg = draw(this.element, "svg", { preserveAspectRatio: "none", "aria-hidden": true }); // the table says the same
    this.element.append(make("span", { className: "face-name" }, face.name));
    this.levels = face.levels.map(() => draw(this.wood, "g"));
    this.cuts = draw(this.svg, "g");
    for (const vote of board.votes) if (vote.face === face.name) this.#drawVote(vote);
    if (board.anomaly?.face === face.name) this.#drawAnomaly(board.anomaly);
    this.items = draw(this.svg, "g");
    this.marker = draw(this.svg, "rect", { class: "marker", rx: 3 });
    this.overlay = draw(this.svg, "g"); // for the editor
  }

  /** Shows a stretch of the face. `acrossMm` is how far the middle of the lane is from the middle of the board. */
  show(leftMm, acrossMm, mmPerPx, [width, height], loadTiles = true) {
    const topMm = this.face.widthMm / 2 + acrossMm - (height * mmPerPx) / 2;
    for (const layer of [this.wood, this.svg]) set(layer, { viewBox: `${leftMm} ${topMm} ${width * mmPerPx} ${height * mmPerPx}` });
    if (mmPerPx !== this.mmPerPx) this.svg.style.setProperty("--px", (this.mmPerPx = mmPerPx));
    if (!loadTiles) return;
    this.levels.forEach((group, level) => group.setAttribute("display", level > tileLevel(this.face, mmPerPx) ? "none" : "inline"));
    for (const [level, tile] of tilesFor(this.board, this.face, leftMm, leftMm + width * mmPerPx, mmPerPx, this.#inRelief)) {
      if (!this.#tiles.has(tile.href)) draw(this.levels[level], "image", tile);
      this.#tiles.add(tile.href);
    }
  }

  get size() {
    const { width, height } = this.element.getBoundingClientRect();
    return [width, height];
  }

  set inRelief(value) {
    this.#inRelief = value;
    this.#tiles.clear();
    for (const group of this.levels) group.replaceChildren();
  }

  /** Returns where a pointer is, in millimetres. */
  placeOf({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    return [x, y];
  }

  mark(item) {
    const [x, y, width, height] = item?.face === this.face.name ? boxOf(item.outline) : [0, 0, -8, -8];
    set(this.marker, { x: x - 4, y: y - 4, width: width + 8, height: height + 8 });
  }

  /** Draws only what has changed: items are replaced, never altered. */
  showItems(items, judged) {
    const [before, now] = [this.#drawn, new Map()];
    // Large outlines first, so that a knot inside roller marks can still be clicked.
    const own = items.filter((item) => item.face === this.face.name).map((item) => [item, before.get(item)?.box ?? boxOf(item.outline)]);
    for (const [item, box] of own.sort(([, a], [, b]) => b[2] - a[2])) {
      const { tag, strength = null } = judged.findings[item.id] ?? {};
      const fault = Boolean(tag);
      const old = before.get(item);
      now.set(item, old?.fault === fault && old.strength === strength ? old : { box, fault, strength, group: this.#drawItem(item, box, fault, strength) });
    }
    this.#drawn = now;
    this.items.classList.toggle("crowded", [...now.values()].filter(({ fault }) => fault).length > MOST_NAMED);
    this.items.replaceChildren(...[...now.values()].map(({ group }) => group));
    this.#drawCuts(judged);
  }

  /** Shades what is not sold, and draws the cuts. */
  #drawCuts({ pieces, cutsMm }) {
    this.cuts.replaceChildren();
    if (!pieces.length) return;
    const { marginMm, faces } = this.board;
    const { lengthMm, widthMm } = this.face;
    const edges = [0, ...pieces.flatMap(({ startMm, endMm }) => [startMm, endMm]), lengthMm];
    for (let index = 0; index < edges.length; index += 2) {
      const width = Math.max(0, edges[index + 1] - edges[index]);
      draw(this.cuts, "rect", { class: "waste", x: edges[index], y: -marginMm, width, height: widthMm + 2 * marginMm });
    }
    for (const x of cutsMm) {
      for (const style of ["cut", "cut dashes"]) draw(this.cuts, "line", { class: style, x1: x, x2: x, y1: -widthMm, y2: 2 * widthMm });
      // The label stands on the piece that is kept, where it hides no damage.
      const side = pieces.some(({ startMm }) => startMm === x) ? { dx: "0.5em" } : { dx: "-0.5em", "text-anchor": "end" };
      if (this.face === faces[0]) draw(this.cuts, "text", { x, y: widthMm / 2, dy: "0.35em", ...side }, `Cut at ${x} mm`);
    }
  }

  #drawVote({ outline, label, agrees }) {
    const group = draw(this.svg, "g", { class: `vote${agrees ? "" : " differs"}`, "data-defect": ":votes" });
    draw(group, "polygon", { points: outline.join(" ") });
    const [x, y, , height] = boxOf(outline);
    draw(group, "text", { x, y: y + height, dx: "0.3em", dy: "-0.4em" }, label);
  }

  #drawAnomaly({ along_mm: x, across_mm: y }) {
    const group = draw(this.svg, "g", { class: "anomaly", "data-defect": ":anomaly" });
    draw(group, "circle", { cx: x, cy: y, r: ANOMALY_RADIUS_MM });
    draw(group, "text", { x: x + ANOMALY_RADIUS_MM, y, dx: "0.3em" }, "Unusual wood");
  }

  #drawItem(item, [x, y, width, height], fault, strength) {
    const { title, colour, natural } = this.board.classNamed(item.defect);
    const kinds = `finding ${item.state}${fault ? " fault" : ""}${natural ? "" : " mechanical"}`;
    const group = draw(this.items, "g", { class: kinds, "data-finding": item.id, "data-defect": item.defect });
    const label = item.state === "rejected" ? `Not ${title.toLowerCase()}` : strength === null ? title : `${title} ${strength.toFixed(1)}`;
    draw(draw(group, "polygon", { points: item.outline.join(" "), stroke: colour, fill: colour }), "title", {}, label);
    const place = item.kind === "span" ? { y, dy: "1.3em" } : y < this.face.widthMm / 5 ? { y: y + height, dy: "1.3em" } : { y, dy: "-0.6em" };
    draw(group, "text", { x: x + width / 2, "text-anchor": "middle", ...place }, label);
    return group;
  }
}
