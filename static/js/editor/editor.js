/** The label editor: its keys, buttons and choice of class, acting on a board's annotations. */
import { $, all, make } from "../dom.js";
import { boxOf, corners } from "../viewer/outline.js";
import { swatch } from "../viewer/table.js";
import { draftFor, news } from "./drafts.js";
import { newId, Annotations } from "./annotations.js";
import { placed, Tools } from "./tools.js";

const STEP_PX = 4;
const NEW_MM = { span: 200, box: 30, polygon: 30 };
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const usual = { defect: null, tool: null }; // stay from board to board

const asLabel = (item) => ({ ...item, state: "label" });
/** Dismisses an item. A finding is remembered as wrong, so that the model learns from it; a drawing is removed. */
const asRejected = (item) => (/^m\d+-\d+$/.test(item.id) ? { ...item, state: "rejected" } : null);

export class Editor {
  #isLeaving = false;
  #lastDrawn = null;

  constructor(viewer, goNext, signal) {
    const { board } = viewer;
    Object.assign(this, { viewer, board, goNext, signal });
    this.annotations = new Annotations(board, () => this.#isLeaving || this.#show("Saving…"));
    this.tools = new Tools(viewer, { onDraw: (...drawn) => this.#add(...drawn), onChange: (item) => this.#put(asLabel(item)) });
    Object.assign(viewer, { onSelect: () => this.#showSelection(), onMove: () => this.tools.showHandles() });
    this.classes = board.classes.toSorted((a, b) => b.audited - a.audited);
    $("class").append(...this.classes.map(({ name, title }, index) => new Option(index < 9 ? `${index + 1} ${title}` : title, name)));
    $("class").addEventListener("change", ({ target }) => (this.#chooseClass(target.value), target.blur()));
    $("species-label").addEventListener("change", ({ target }) => this.annotations.change({ species: target.value.trim() }));
    $("species-label").addEventListener("keydown", ({ key, target }) => ["Enter", "Escape"].includes(key) && target.blur());
    const isOurs = ({ key }) => key === this.annotations.draft.key;
    news.addEventListener("saved", (event) => isOurs(event) && event.answer.isLatest && this.#showSaved(event.answer), { signal });
    news.addEventListener("failed", (event) => isOurs(event) && this.#status("Not saved yet", true), { signal });
    if (!this.classes.some(({ name }) => name === usual.defect)) usual.defect = this.classes[0].name;
    this.#chooseTool(board.editor.blind ? (usual.tool ?? "span") : "select");
    this.#show(this.annotations.draft.turn ? "Saving…" : "");
    $("uncertain")?.addEventListener("click", ({ target }) => (target.blur(), viewer.visit(board.uncertain)));
    if (board.isQueued) viewer.select(board.uncertain);
  }

  get #item() {
    return this.annotations.state.items[this.viewer.selected];
  }

  /** The item that a choice of class is for. While a drawing tool is in hand, it is the next label and not the last. */
  get #classed() {
    return this.tools.tool !== "select" && this.viewer.selected === this.#lastDrawn ? undefined : this.#item;
  }

  get keys() {
    const each = (names, action) => Object.fromEntries(names.map((name, index) => [name, () => action(name, index)]));
    const arrows = (modifier, offset) => each(Object.keys(STEPS).map((name) => `${modifier}+${name}`), (name) => this.#nudge(STEPS[name.split("+")[1]], offset));
    const turnClass = (step) => this.#chooseClass(this.classes.at((this.classes.findIndex(({ name }) => name === $("class").value) + step) % this.classes.length).name);
    const tools = { v: "select", s: "span", b: "box", p: "polygon" };
    return [
      ["Enter", "checked: confirm what is shown, count the rest as clear wood, and go on", { Enter: () => this.tools.closePolygon() || this.#finishAndGo() }],
      ["M", "the same without going on, or take it back", { m: () => (this.annotations.state.complete ? this.annotations.change({ complete: false }) : this.#finish()) }],
      ["Y", "confirm the selected finding", { y: () => this.#decide(asLabel) }],
      ["X", "dismiss or delete it", each(["x", "Delete", "Backspace"], () => this.#decide(asRejected))],
      ["C", "dismiss all, on a board with no defect", { c: () => this.#changeAll(asRejected, ["open", "label"]) }],
      ["1 to 9, Q W", "the class of the selected finding; while drawing, of the next label", { ...each(this.classes.slice(0, 9).map((_, index) => index + 1), (_, index) => this.#chooseClass(this.classes[index].name)), q: () => turnClass(-1), w: () => turnClass(1) }],
      ["Shift+arrows", "move it", arrows("Shift", 0)],
      ["Ctrl+arrows", "resize it", arrows("Ctrl", 2)],
      ["V S B P", "select, or draw a span, a box or a polygon; a span can be dragged in the upper picture too", each(Object.keys(tools), (name) => this.#chooseTool(tools[name]))],
      ["N", "a new label in the middle of the view", { n: () => this.#addInView() }],
      ["F", "put the selected label on the next face", { f: () => this.#changeFace() }],
      ["Esc", "drop the polygon or the selection", { Escape: () => (this.#chooseTool("select"), this.viewer.select(null)) }],
      ["T", "type the species", { t: () => $("species-label").select() }],
      ["Ctrl+Z, Ctrl+Y", "undo, redo", { "Ctrl+z": () => this.annotations.undo(), "Ctrl+y": () => this.annotations.redo(), "Ctrl+Shift+z": () => this.annotations.redo() }],
    ];
  }

  #faceOf(item) {
    return this.board.faces.find(({ name }) => name === item.face);
  }

  #put(item) {
    this.viewer.reveal(item.defect);
    this.annotations.changeItems({ [item.id]: item });
    this.viewer.select(item.id);
  }

  #add(face, kind, outline) {
    this.#lastDrawn = newId();
    this.#put(placed({ id: this.#lastDrawn, defect: usual.defect, face: face.name, kind, state: "label", outline }, boxOf(outline), face));
  }

  #addInView() {
    const kind = this.tools.tool === "select" ? "box" : this.tools.tool;
    const face = this.#item ? this.#faceOf(this.#item) : this.board.faces[0];
    const { alongMm, acrossMm } = this.viewer.detail.goal;
    this.#add(face, kind, corners([alongMm - NEW_MM[kind] / 2, face.widthMm / 2 + acrossMm - NEW_MM.box / 2, NEW_MM[kind], NEW_MM.box]));
  }

  #changeFace() {
    const item = this.#item;
    if (item?.state !== "label") return;
    const face = this.board.faces[(this.board.faces.indexOf(this.#faceOf(item)) + 1) % this.board.faces.length];
    this.#put(placed({ ...item, face: face.name }, boxOf(item.outline), face));
  }

  #nudge(steps, offset) {
    const item = this.#item;
    if (!item || item.state === "rejected") return;
    const box = boxOf(item.outline).map((value, index) => value + (steps[index - offset] ?? 0) * STEP_PX * this.viewer.detail.goal.mmPerPx);
    this.#put(asLabel(placed(item, box, this.#faceOf(item))));
  }

  #decide(change) {
    const item = this.#item;
    if (!item) return;
    if (item.state === "open") this.viewer.visitNext(1);
    this.annotations.changeItems({ [item.id]: change(item) });
  }

  /** Changes all items in those states. Open findings that are measured from the outline are decided one by one. */
  #changeAll(change, states, others = {}) {
    const isTaken = ({ state, defect }) => states.includes(state) && !(state === "open" && this.board.classNamed(defect).measured);
    const items = Object.values(this.annotations.state.items).filter(isTaken);
    this.annotations.changeItems(Object.fromEntries(items.map((item) => [item.id, change(item)])), others);
  }

  /** Confirms the open findings and marks the board checked, which lets its unlabelled wood train as clear. */
  #finish() {
    this.#changeAll(asLabel, ["open"], { complete: true });
  }

  /** Marks the board checked and goes on. The board that is being left is not drawn again. */
  async #finishAndGo() {
    this.#isLeaving = true;
    this.#finish();
    this.#isLeaving = false;
    await this.goNext();
    if (!this.signal.aborted) this.#show(draftFor(this.board.editor.address) ? "Saving…" : $("saving").textContent);
  }

  #chooseClass(defect) {
    usual.defect = defect;
    const item = this.#classed;
    if (item && (item.defect !== defect || item.state !== "label")) this.#put({ ...asLabel(item), defect });
    this.#showSelection();
  }

  #chooseTool(tool) {
    if (tool !== "select") this.viewer.select(null); // so that choosing a class next does not change an old label
    this.tools.choose((usual.tool = tool));
    this.#showSelection();
    for (const button of all("[data-tool]")) button.ariaPressed = button.dataset.tool === tool;
    $("detail").classList.toggle("drawing", tool !== "select");
    $("overview").classList.toggle("drawing", tool === "span");
  }

  #show(status) {
    const { items, complete, species } = this.annotations.state;
    $("complete").classList.toggle("unset", !complete);
    $("species-label").value = species;
    this.viewer.show(items);
    this.#status(status);
  }

  #showSaved({ judged, verdict, corrected }) {
    if ($("by-labels")) $("by-labels").style.visibility = corrected ? "hidden" : ""; // the board must not move
    if (verdict) $("result").outerHTML = verdict;
    this.viewer.show(this.annotations.state.items, judged);
    this.#status("Saved");
  }

  #status(text, failed = false) {
    Object.assign($("saving"), { textContent: text, className: failed ? "failed" : "" });
  }

  #showSelection() {
    this.tools.showHandles();
    const defect = this.#classed?.defect ?? usual.defect;
    $("class-for").textContent = this.#classed ? "Selected" : "Next label";
    $("class").value = defect;
    if ($("book").dataset.shown === defect) return;
    const { title, colour, description, examples } = this.board.classNamed(defect);
    const text = description || (examples.length ? "" : "The defect book has nothing on it yet.");
    $("book").replaceChildren(make("p", {}, swatch(colour), make("b", {}, ` ${title} `), text), ...examples.map((src) => make("img", { src, alt: "An example" })));
    $("book").dataset.shown = defect;
  }
}
