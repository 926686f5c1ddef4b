import { Detail } from "./viewer/detail.js";
import { Overview } from "./viewer/overview.js";

const ZOOM_STEP = 1.6;

const $ = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const keys = { ArrowLeft: () => $("previous").click(), ArrowRight: () => $("next").click() };

document.addEventListener("keydown", (event) => {
  const action = keys[event.key.length === 1 ? event.key.toLowerCase() : event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});

if ($("board-data")) showBoard(JSON.parse($("board-data").textContent));

function showBoard(board) {
  board.lengthMm = Math.max(...board.faces.map((face) => face.lengthMm));
  board.heightMm = Math.max(...board.faces.map((face) => face.widthMm)) + 2 * board.marginMm;
  const overview = new Overview($("overview"), board, (alongMm) => detail.go({ alongMm }));
  const detail = new Detail($("detail"), board, { onMove: (...span) => overview.frame(...span), onPick: select });
  const rows = all("#findings tr[data-finding]");
  const switches = all("[data-layer]");
  const fit = (smoothly) => detail.go({ mmPerPx: detail.fitMmPerPx, acrossMm: 0 }, smoothly);

  function select(index) {
    for (const element of all("[data-finding]")) element.classList.toggle("selected", Number(element.dataset.finding) === index);
    for (const lane of [...overview.lanes, ...detail.lanes]) lane.mark(board.findings[index]);
    document.querySelector("tr.selected")?.scrollIntoView({ block: "nearest" });
  }

  function visit(row) {
    select(Number(row.dataset.finding));
    detail.showFinding(board.findings[row.dataset.finding]);
  }

  function visitNext(step) {
    const shown = rows.filter((row) => !row.classList.contains("off"));
    const row = shown[shown.findIndex((other) => other.classList.contains("selected")) + step];
    if (row) visit(row);
  }

  function showLayers() {
    const off = new Set(switches.filter((box) => !box.checked).map((box) => box.dataset.layer));
    for (const element of all("[data-defect]")) element.classList.toggle("off", off.has(element.dataset.defect));
    Object.assign($("all-layers"), { checked: !off.size, indeterminate: off.size > 0 && off.size < switches.length });
    if (document.querySelector("tr.selected.off")) select(null);
  }

  for (const row of rows) row.addEventListener("click", () => visit(row));
  for (const box of switches) box.addEventListener("change", showLayers);
  $("all-layers").addEventListener("change", ({ target }) => {
    for (const box of switches) box.checked = target.checked;
    showLayers();
  });
  const zoomIn = ($("zoom-in").onclick = () => detail.zoom(ZOOM_STEP));
  const zoomOut = ($("zoom-out").onclick = () => detail.zoom(1 / ZOOM_STEP));
  Object.assign(keys, {
    ArrowDown: () => visitNext(1),
    ArrowUp: () => visitNext(-1),
    a: () => detail.go({ alongMm: detail.goal.alongMm - detail.spanMm * 0.8 }),
    d: () => detail.go({ alongMm: detail.goal.alongMm + detail.spanMm * 0.8 }),
    h: () => $("all-layers").click(),
    Escape: () => select(null),
    "+": zoomIn,
    "=": zoomIn,
    "-": zoomOut,
    0: ($("zoom-fit").onclick = () => fit(true)),
  });
  window.addEventListener("resize", () => {
    overview.layOut();
    detail.go({}, false);
  });

  // Open on what decided the verdict.
  fit(false);
  const faults = board.findings.filter((finding) => finding.fault).sort((a, b) => b.box[2] - a.box[2]);
  detail.go({ alongMm: faults.length ? faults[0].box[0] + faults[0].box[2] / 2 : 0 }, false);
}
