/** What every form does in the browser. The server saves a repeated form only once in any case. */
const REPEAT_MS = 1000;
const sentAt = new WeakMap();

// The second half of a double click may land on a button of the next page, such as the answer to a question.
document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (event.detail > 1 && button?.type === "submit" && button.form?.method === "post") event.preventDefault();
});

document.addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.method !== "post") return;
  if (event.timeStamp - (sentAt.get(event.target) ?? -Infinity) < REPEAT_MS) event.preventDefault();
  else sentAt.set(event.target, event.timeStamp);
});

// Going back, unlike following the link, brings back what was typed.
document.querySelector("[data-back]")?.addEventListener("click", (event) => {
  if (history.length < 2) return;
  event.preventDefault();
  history.back();
});

// A form that was not saved says why beside a field, which may be folded away or far down the page.
const reasons = [...document.querySelectorAll("form :is(.newer, .error:not(:empty, [hidden]))")];
for (const reason of reasons) reason.closest("details")?.setAttribute("open", "");
reasons[0]?.scrollIntoView({ block: "center" });
