/** The table of findings and labels beside the board. */
import { make } from "../dom.js";
import { boxOf } from "./outline.js";
import { draw } from "./svg.js";

const FIRST = ":first"; // the group of the findings that matter, where every other group has the name of a class
const COLUMNS = 4;
const FINE_MM = 100; // a smaller size has a decimal, since a limit may hang on it
const SORTS_LAST = 1e6; // more millimetres than any board has

export function swatch(colour) {
  const holder = make("span");
  draw(draw(holder, "svg", { class: "swatch", viewBox: "0 0 10 10", "aria-hidden": true }), "rect", { width: 10, height: 10, rx: 2, fill: colour });
  return holder.firstChild;
}

/**
 * The findings that bear on the grade come first, and the rest are folded by class.
 * While editing, rows keep their places, and new labels go on top.
 */
export class Table {
  #places = null; // by id: {isFirst, order}
  #rows = new Map();
  #groups = new Map();

  constructor(element, board) {
    Object.assign(this, { element, board });
  }

  show(items, judged) {
    this.#places ??= new Map(items.map((item) => [item.id, this.#placeOf(item, judged.findings[item.id])]));
    for (const { id } of items) if (!this.#places.has(id)) this.#places.set(id, { isFirst: true, order: -this.#places.size - SORTS_LAST });
    const before = this.#rows;
    const members = new Map([FIRST, ...this.board.classes.map(({ name }) => name)].map((name) => [name, []]));
    this.#rows = new Map();
    for (const item of items.toSorted((a, b) => this.#places.get(a.id).order - this.#places.get(b.id).order)) {
      const facts = judged.findings[item.id] ?? {};
      const row = before.get(item)?.dataset.facts === JSON.stringify(facts) ? before.get(item) : this.#row(item, facts);
      this.#rows.set(item, row);
      (members.get(this.#places.get(item.id).isFirst ? FIRST : item.defect) ?? members.get(FIRST)).push(row);
    }
    for (const [name, rows] of members) this.#fill(name, rows);
    if (!members.get(FIRST).length) this.#groups.get(FIRST).append(make("tr", {}, make("td", { colSpan: COLUMNS, className: "muted" }, this.#whyEmpty(items))));
  }

  /** Unfolds the class that holds a row, and scrolls the table, but not the page, to it. */
  reveal(row) {
    if (!row) return;
    this.#unfold(row.parentElement, true);
    const box = this.element.parentElement;
    const [frame, own] = [box, row].map((element) => element.getBoundingClientRect());
    const top = frame.top + this.element.tHead.offsetHeight;
    box.scrollTop += Math.min(0, own.top - top) || Math.max(0, own.bottom - frame.bottom);
  }

  #placeOf(item, { tag, tone } = {}) {
    const { uncertain, editor } = this.board;
    const isFirst = Boolean(tag || item.id === uncertain || editor?.blind);
    return { isFirst, order: (tone === "bad" ? 0 : SORTS_LAST) + (tag ? 0 : SORTS_LAST) + boxOf(item.outline)[0] };
  }

  #whyEmpty(items) {
    if (this.board.editor?.blind) return "Nothing is marked.";
    return items.length ? "No finding lowers the grade." : "Nothing was found.";
  }

  /** A group's heading stays in the page, so that it keeps the focus. */
  #fill(name, rows) {
    if (!this.#groups.has(name)) this.#groups.set(name, this.element.appendChild(this.#group(name)));
    const group = this.#groups.get(name);
    for (const row of group.querySelectorAll("tr:not(.fold)")) row.remove();
    group.append(...rows);
    if (name === FIRST) return;
    group.hidden = !rows.length;
    group.querySelector(".count").textContent = rows.length;
  }

  #group(name) {
    if (name === FIRST) return make("tbody");
    const { title, colour } = this.board.classNamed(name);
    const group = make("tbody");
    const onclick = () => this.#unfold(group, group.classList.contains("folded"));
    const button = make("button", { type: "button", onclick }, swatch(colour), title, make("span", { className: "count" }));
    group.append(make("tr", { className: "fold" }, make("th", { colSpan: COLUMNS, scope: "rowgroup" }, button)));
    this.#unfold(group, false);
    return group;
  }

  #unfold(group, isOpen) {
    group.classList.toggle("folded", !isOpen);
    group.querySelector(".fold button")?.setAttribute("aria-expanded", isOpen);
  }

  #row(item, facts) {
    const { tag, tone, sizeMm, strength, pitchMm } = facts;
    const { classNamed, faces, hasScale, corrected } = this.board;
    const { title, colour } = classNamed(item.defect);
    const [x] = boxOf(item.outline);
    const details = [faces.length > 1 && item.face, strength != null && `strength ${strength}`, pitchMm && `pitch\u00a0${pitchMm.toFixed(1)}\u00a0mm`].filter(Boolean);
    const label = tag && make("span", { className: `badge ${tone}` }, tag);
    const sure = { open: item.score === 1 && corrected ? "✓" : `${Math.round(100 * item.score)}%`, label: "✓", rejected: "✕" }[item.state];
    const numbers = [hasScale ? `${(x / 1000).toFixed(2)} m` : "–", sizeMm == null ? "–" : `${sizeMm.toFixed(sizeMm < FINE_MM ? 1 : 0)} mm`, sure];
    const name = make("td", {}, swatch(colour), `${title} `, label, details.length > 0 && make("small", {}, details.join(", ")));
    const row = make("tr", { className: `${item.state}${tag ? " fault" : ""}` }, name, ...numbers.map((text) => make("td", { className: "number" }, text)));
    Object.assign(row.dataset, { finding: item.id, defect: item.defect, facts: JSON.stringify(facts) });
    return row;
  }
}
