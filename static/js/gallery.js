/** The gallery's selection of tiles, and its keys. */
import { $, all, isTyping } from "./dom.js";

const KEYS = { a: "#all", y: "[value=confirm]", x: "[value=reject]", r: "[value=reclassify]", p: "[value=pin]", "Ctrl+z": "[name=undo]" };
const boxes = all("[name=item]");
let last = 0;

function show() {
  const count = boxes.filter((box) => box.checked).length;
  $("selected").textContent = `${count} selected`;
  for (const button of all("[name=action]")) button.disabled = !count;
}

boxes.forEach((box, index) => {
  box.closest("label").addEventListener("click", (event) => {
    if (event.shiftKey && event.target !== box) {
      event.preventDefault();
      for (const other of boxes.slice(Math.min(last, index), Math.max(last, index) + 1)) other.checked = true;
    }
    last = index;
    show();
  });
});
$("all").addEventListener("click", () => {
  const checked = boxes.some((box) => !box.checked);
  for (const box of boxes) box.checked = checked;
  show();
});
// The arrow keys change a list's value at every step, so the keyboard ends with the button instead.
let isByPointer = false;
for (const type of ["pointerdown", "keydown"]) $("filters").addEventListener(type, () => (isByPointer = type === "pointerdown"));
$("filters").addEventListener("change", () => isByPointer && $("filters").submit());
document.addEventListener("keydown", (event) => {
  const button = KEYS[`${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${event.key}`];
  if (button && !isTyping(event) && !event.altKey && !event.repeat) document.querySelector(button)?.click();
});
show();
