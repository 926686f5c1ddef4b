/**
 * Show the values of the chart's reading that is under the pointer or has the focus.
 *
 * A chart is one stop for the Tab key, and the arrow keys move within it. On a touch screen the first tap shows the
 * values, and the second opens the boards.
 */
const GAP_PX = 10;
const label = Object.assign(document.createElement("div"), { className: "reading", ariaHidden: "true" });
let shown = null;
let isFirstTap = false;

const readingAt = (event) => event.target.closest?.(".plot a") ?? null;

function show(reading) {
  shown = reading;
  if (!reading?.isConnected) return label.remove();
  label.textContent = reading.getAttribute("aria-label");
  document.querySelector("main").append(label);
  const place = reading.getBoundingClientRect();
  const hasRoom = place.right + GAP_PX + label.offsetWidth < document.documentElement.clientWidth;
  label.style.left = `${Math.max(0, hasRoom ? place.right + GAP_PX : place.left - GAP_PX - label.offsetWidth)}px`;
  label.style.top = `${Math.max(0, Math.min(place.top, innerHeight - label.offsetHeight))}px`;
}

/** Return the nearest reading straight above or below, which only a map has. */
function across(reading, readings, isDown) {
  const along = (one) => one.querySelector("rect").getAttribute("x");
  const column = readings.filter((one) => along(one) === along(reading));
  return column[column.indexOf(reading) + (isDown ? 1 : -1)];
}

document.addEventListener("pointerover", (event) => event.pointerType !== "touch" && show(readingAt(event)));
document.addEventListener("pointerdown", (event) => {
  isFirstTap = event.pointerType === "touch" && readingAt(event) !== shown;
});
document.addEventListener("click", (event) => {
  if (isFirstTap && readingAt(event)) event.preventDefault();
  if (isFirstTap) show(readingAt(event));
  isFirstTap = false;
});
document.addEventListener("focusin", (event) => show(readingAt(event)));
document.addEventListener("scroll", () => show(shown), { capture: true, passive: true });
document.addEventListener("htmx:afterSettle", () => show(shown));

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") show(null);
  const reading = readingAt(event);
  if (!reading || event.altKey) return;
  const readings = [...reading.closest(".plot").querySelectorAll("a")];
  const place = readings.indexOf(reading);
  const next = {
    ArrowLeft: readings[place - 1],
    ArrowRight: readings[place + 1],
    ArrowUp: across(reading, readings, false),
    ArrowDown: across(reading, readings, true),
    Home: readings[0],
    End: readings.at(-1),
  }[event.key];
  if (next) {
    event.preventDefault();
    next.focus();
  }
});
