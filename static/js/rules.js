/** The page that applies a rule set: one press ticks the set's batches that an older version judged. */
import { $, all } from "./dom.js";

const behind = [...all("[data-behind]")];
const button = $("tick-behind");
if (button) {
  button.hidden = !behind.length;
  button.onclick = () => behind.forEach((box) => (box.checked = true));
}
