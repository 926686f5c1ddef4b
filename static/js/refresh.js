/**
 * Every part that htmx swaps is changed in place, element by element, so that the focus, the scroll position and what is
 * open stay as they are. Give an id to each row that can move, or the focus stays at its place and not with its row.
 */
import { isPoll } from "./polling.js";

const { htmx, Idiomorph } = window;
const typedIn = new WeakSet(); // forms that a poll leaves alone, and fields that have no form
const ended = new WeakSet();
let isPolled = false;

document.addEventListener("input", ({ target }) => typedIn.add(target.form ?? target));
for (const type of ["submit", "reset"]) document.addEventListener(type, ({ target }) => typedIn.delete(target));

const callbacks = {
  beforeNodeMorphed: (old, fresh) => !(isPolled && typedIn.has(old) && old.id === fresh.id),
  beforeAttributeUpdated(name, element, change) {
    if (name === "hx-trigger") change === "remove" ? ended.add(element) : ended.delete(element);
    if (name === "open") return !isPolled && change !== "remove"; // an answer may unfold a field to show its error
    return !(name === "tabindex" && change === "remove"); // `keyboard.js` gives one to a box that scrolls
  },
};

htmx.defineExtension("morph", {
  isInlineSwap: (style) => style === "morph",
  handleSwap(style, target, fragment) {
    if (style !== "morph") return false;
    return Idiomorph.morph(target, fragment.children, { callbacks });
  },
});

// htmx ends a poll only when its element leaves the page, which an element that is changed in place never does.
document.addEventListener("htmx:confirm", (event) => ended.has(event.detail.elt) && event.preventDefault());

// A button that changes between its press and its release would do something else. A poll can be skipped, and a
// preview is asked for again.
let isPressed = false;
const skipped = [];

// A list that drops down, or a context menu, never reports its release.
document.addEventListener("pointerdown", ({ button, ctrlKey, target }) => {
  isPressed = button === 0 && !ctrlKey && Boolean(target.closest("button, a, summary"));
});
for (const type of ["pointerup", "pointercancel"]) {
  document.addEventListener(type, () => setTimeout(() => {
    isPressed = false;
    for (const [element, trigger] of skipped.splice(0)) htmx.trigger(element, trigger);
  }));
}

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const { elt, triggeringEvent } = detail.requestConfig;
  isPolled = isPoll(elt) && !triggeringEvent;
  if (elt.closest("[hx-swap]")?.getAttribute("hx-swap") === "outerHTML") detail.swapOverride ??= "morph";
  if (!isPressed) return;
  detail.shouldSwap = false;
  if (triggeringEvent) skipped.push([elt, triggeringEvent.type]);
});
