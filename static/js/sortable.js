/** Click a heading of a `table.sortable` to sort by it. Numbers sort by their cell's data-value. */
function sortBy(heading) {
  const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  const body = heading.closest("table").tBodies[0];
  const compare = (one, other) => {
    const [a, b] = [one, other].map((row) => row.cells[heading.cellIndex]);
    if (a.dataset.value === undefined) return direction * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
    return !a.dataset.value - !b.dataset.value || direction * (a.dataset.value - b.dataset.value);
  };
  body.append(...[...body.rows].sort(compare));
}

function addButtons() {
  for (const heading of document.querySelectorAll("table.sortable thead th:not(:has(button))")) {
    const button = Object.assign(document.createElement("button"), { textContent: heading.textContent, onclick: () => sortBy(heading) });
    heading.replaceChildren(button);
  }
}

addButtons();
document.addEventListener("htmx:afterSettle", addButtons);
