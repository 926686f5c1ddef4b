/** What the keyboard does on every page: "/" goes to the search box, Escape closes a menu, and wide tables scroll. */
const SCROLLING = ".scrolls, .notice ul";

function closeMenus(spared) {
  for (const menu of document.querySelectorAll(".menu[open]")) if (!menu.contains(spared)) menu.open = false;
}

for (const type of ["click", "focusin"]) document.addEventListener(type, ({ target }) => closeMenus(target));

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    event.target.closest(".menu[open]")?.querySelector("summary").focus();
    closeMenus(null);
  }
  const search = document.getElementById("search");
  const isTaken = event.ctrlKey || event.metaKey || event.target.matches("input, textarea, select");
  if (event.key === "/" && search && !isTaken) {
    event.preventDefault();
    search.select();
    search.focus();
  }
});

// The arrow keys scroll only what can have the focus. A box that shows all its content needs no stop of the Tab key.
const sizes = new ResizeObserver((changes) => {
  for (const box of changes.map(({ target }) => target.closest(SCROLLING)).filter(Boolean)) {
    if (box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight) box.tabIndex = 0;
    else box.removeAttribute("tabindex");
  }
});

function watchSizes() {
  sizes.disconnect();
  for (const box of document.querySelectorAll(SCROLLING)) for (const part of [box, ...box.children]) sizes.observe(part);
}

watchSizes();
document.addEventListener("htmx:afterSettle", watchSizes);
