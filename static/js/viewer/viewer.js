/** The board viewer, which keeps its views, its table and the selection in step. */
import { $, all, make } from "../dom.js";
import { Detail } from "./detail.js";
import { boxOf } from "./outline.js";
import { Overview } from "./overview.js";
import { swatch, Table } from "./table.js";
import { fingerPx } from "./touch.js";

const ZOOM_STEP = 1.6;
const display = { brightness: 1, contrast: 1, relief: false }; // stays from board to board

/** Adds the board's overall size, and a look-up of classes by name, to the page's data. */
export function withSizes(board) {
  const classes = new Map(board.classes.map((one) => [one.name, one]));
  return {
    ...board,
    lengthMm: Math.max(...board.faces.map((face) => face.lengthMm)),
    heightMm: Math.max(...board.faces.map((face) => face.widthMm)) + 2 * board.marginMm,
    classNamed: (name) => classes.get(name) ?? { title: name, colour: "#a16207", natural: true, examples: [] },
  };
}

/** Returns where a board opens: on what decided its verdict, or from the queue on its uncertain finding. */
export function openingMm({ state, judged, anomaly, uncertain, isQueued }) {
  const toCheck = isQueued && state.items[uncertain];
  if (isQueued && anomaly && !toCheck) return anomaly.along_mm;
  const faults = toCheck ? [toCheck] : Object.values(state.items).filter(({ id }) => judged.findings[id]?.tag);
  const [longest] = faults.map(({ outline }) => boxOf(outline)).sort((a, b) => b[2] - a[2]);
  return longest ? longest[0] + longest[2] / 2 : (anomaly?.along_mm ?? 0);
}

/** The overview, the close view and the table, showing the same items. */
export class Viewer {
  #hidden = new Set();
  selected = null;
  onSelect = () => {};
  onMove = () => {};

  constructor(board, signal) {
    Object.assign(this, { board, items: board.state.items, judged: board.judged });
    this.overview = new Overview($("overview"), board, (alongMm) => this.detail.go({ alongMm }));
    const onMove = (...span) => {
      this.overview.frame(...span);
      this.onMove();
    };
    this.detail = new Detail($("detail"), board, { onMove, onPick: (id, event) => this.select(id ?? this.#nearestTo(event)) });
    this.lanes = [...this.overview.lanes, ...this.detail.lanes];
    this.table = new Table($("findings"), board);
    const visitPressed = ({ target }) => {
      const { finding, shows } = target.closest("tr[data-finding], [data-shows]")?.dataset ?? {};
      if (!(finding ?? shows)) return;
      this.visit(finding ?? this.judged.ids[shows]);
      $("detail").scrollIntoView({ block: "nearest" }); // on a small screen, it lies far from what was pressed
    };
    document.querySelector("main").addEventListener("click", visitPressed);
    $("layers").addEventListener("change", ({ target }) => this.#hide([target.value], !target.checked));
    $("all-layers").addEventListener("change", ({ target }) => this.#hide(all("#layers input").map((box) => box.value), !target.checked));
    for (const name of Object.keys(display)) {
      const property = name === "relief" ? "checked" : "value";
      $(name)[property] = display[name];
      $(name).addEventListener("input", () => this.#changeDisplay(name, $(name)[property]));
    }
    const resizing = new ResizeObserver(() => this.#layOut());
    resizing.observe(this.detail.box);
    signal.addEventListener("abort", () => resizing.disconnect());
    this.#showLayers(Object.values(this.items));
    this.#changeDisplay("relief", display.relief);
    this.#fit(false);
    this.detail.go({ alongMm: openingMm(board) }, false);
    this.show(); // last, so that measuring the page does not lay the findings out
  }

  get keys() {
    const along = (share) => this.detail.go({ alongMm: this.detail.goal.alongMm + this.detail.spanMm * share });
    const turn = (name, steps) => () => {
      $(name).stepUp(steps);
      this.#changeDisplay(name, $(name).value);
    };
    return [
      ["↑ ↓", "step through the findings", { ArrowDown: () => this.visitNext(1), ArrowUp: () => this.visitNext(-1), Escape: () => this.select(null) }],
      ["A D", "move along the board", { a: () => along(-0.8), d: () => along(0.8) }],
      ["+ −", "zoom, as the wheel does", { "+": () => this.detail.zoom(ZOOM_STEP), "=": () => this.detail.zoom(ZOOM_STEP), "-": () => this.detail.zoom(1 / ZOOM_STEP) }],
      ["0", "fit the board's width", { 0: () => this.#fit(true) }],
      ["H", "hide or show the outlines", { h: () => $("all-layers").click() }],
      ["R", "relief, for faint dents", { r: () => $("relief").click() }],
      ["U I", "darker, brighter", { u: turn("brightness", -1), i: turn("brightness", 1) }],
      ["J K", "less or more contrast", { j: turn("contrast", -1), k: turn("contrast", 1) }],
    ];
  }

  show(items = this.items, judged = this.judged) {
    Object.assign(this, { items, judged });
    const list = Object.values(items);
    for (const lane of this.lanes) lane.showItems(list, judged);
    this.overview.showPieces(judged.pieces);
    this.table.show(list, judged);
    this.#showLayers(list);
    this.select(this.selected);
  }

  select(id) {
    const item = this.items[id];
    this.selected = item && !this.#hidden.has(item.defect) ? id : null;
    for (const element of all(".selected")) element.classList.remove("selected");
    for (const element of all(`[data-finding="${this.selected}"]`)) element.classList.add("selected");
    for (const lane of this.lanes) lane.mark(this.items[this.selected]);
    this.table.reveal(document.querySelector("tr.selected"));
    this.onSelect();
  }

  visit(id) {
    this.select(id);
    if (this.selected) this.detail.showFinding(this.items[id]);
  }

  visitNext(step) {
    const shown = all("#findings tr[data-finding]:not(.off)").map((row) => row.dataset.finding);
    const next = shown[shown.indexOf(this.selected) + step];
    if (next) this.visit(next);
  }

  reveal(defect) {
    this.#hidden.delete(defect);
  }

  /** Returns the id of the outline that a finger was meant for, since most knots are smaller than its tip. */
  #nearestTo({ clientX, clientY, pointerType }) {
    if (pointerType === "mouse") return null;
    const distances = all("#detail .finding:not(.off) polygon").map((outline) => {
      const { left, right, top, bottom } = outline.getBoundingClientRect();
      return [Math.max(left - clientX, clientX - right, top - clientY, clientY - bottom, 0), outline.parentElement.dataset.finding];
    });
    return distances.filter(([distance]) => distance <= fingerPx() / 2).sort(([a], [b]) => a - b)[0]?.[1];
  }

  #fit(smoothly) {
    this.detail.go({ mmPerPx: this.detail.fitMmPerPx, acrossMm: 0 }, smoothly);
  }

  #layOut() {
    this.overview.layOut();
    this.detail.go({}, false);
  }

  #changeDisplay(name, value) {
    display[name] = value;
    const isPlain = Number(display.brightness) === 1 && Number(display.contrast) === 1;
    // Contrast turns about middle grey, so light wood is first brought down to that.
    const level = display.relief ? 1 : 0.7 + 0.3 / display.contrast;
    for (const { element } of this.lanes) element.style.setProperty("--look", isPlain ? "none" : `brightness(${display.brightness * level}) contrast(${display.contrast})`);
    if (name !== "relief") return;
    for (const lane of this.detail.lanes) lane.inRelief = value;
    this.detail.go({}, false);
  }

  #hide(names, hidden) {
    for (const name of names) this.#hidden[hidden ? "add" : "delete"](name);
    this.#applyHidden();
    this.select(this.selected);
  }

  #showLayers(list) {
    const { classes, votes, anomaly } = this.board;
    const layers = classes.map(({ name, title, colour }) => [name, [swatch(colour), title], list.filter(({ defect }) => defect === name).length]);
    layers.push([":votes", ["Species votes"], votes.length], [":anomaly", ["Unusual wood"], anomaly ? 1 : 0]);
    const label = ([value, title, count]) => make("label", {}, make("input", { type: "checkbox", value, checked: !this.#hidden.has(value) }), ...title, make("span", { className: "muted" }, count));
    const focused = $("layers").querySelector(":focus")?.value;
    $("layers").replaceChildren(...layers.filter(([, , count]) => count).map(label));
    all("#layers input").find((box) => box.value === focused)?.focus();
    this.#applyHidden();
  }

  #applyHidden() {
    for (const element of all("[data-defect]")) element.classList.toggle("off", this.#hidden.has(element.dataset.defect));
    const boxes = all("#layers input");
    for (const box of boxes) box.checked = !this.#hidden.has(box.value);
    const off = boxes.filter((box) => !box.checked).length;
    Object.assign($("all-layers"), { checked: !off, indeterminate: off > 0 && off < boxes.length });
  }
}
