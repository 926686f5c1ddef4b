/** Ticking boards in a list, to put them in a package. With Shift, a click ticks the whole run since the last one. */
import { $, all } from "./dom.js";

const boxes = all("[name=board]");
let last = 0;

function show() {
  const count = boxes.filter((box) => box.checked).length;
  $("ticked").textContent = count;
  $("packing").classList.toggle("in-use", count > 0);
  for (const button of all("[data-needs-ticks]")) button.disabled = !count;
  if ($("tick-all")) Object.assign($("tick-all"), { checked: count === boxes.length, indeterminate: count > 0 && count < boxes.length });
}

boxes.forEach((box, index) => {
  box.addEventListener("click", ({ shiftKey }) => {
    if (shiftKey) for (const other of boxes.slice(Math.min(last, index), Math.max(last, index) + 1)) other.checked = box.checked;
    last = index;
    show();
  });
});
$("tick-all")?.addEventListener("change", ({ target }) => {
  for (const box of boxes) box.checked = target.checked;
  show();
});
if ($("packing")) window.addEventListener("pageshow", show); // by then, the browser has brought earlier ticks back
