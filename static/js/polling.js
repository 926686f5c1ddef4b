/** A page that keeps itself up to date says so when it no longer can, and hides what is only true while it does. */
const SILENT_MS = 15_000;
const banner = Object.assign(document.createElement("p"), { id: "no-answer", className: "banner alarm", role: "alert" });
let heardAt = new Date();

export const isPoll = (element) => /\bevery /.test(element.getAttribute("hx-trigger"));
const polls = (event) => isPoll(event.detail.elt);

document.addEventListener("htmx:configRequest", (event) => {
  if (polls(event)) event.detail.timeout = SILENT_MS;
});

function show(isAnswered) {
  for (const part of document.querySelectorAll("[data-live]")) part.hidden = !isAnswered;
  if (isAnswered) {
    heardAt = new Date();
    banner.remove();
  } else if (!banner.isConnected) {
    const time = heardAt.toLocaleTimeString("en-GB");
    banner.textContent = `Timberweb has not answered since ${time}, so this page is out of date. It keeps trying.`;
    document.querySelector("body > header").append(banner);
  }
}

document.addEventListener("htmx:beforeOnLoad", (event) => polls(event) && show(event.detail.xhr.status < 400));
for (const failure of ["htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(failure, (event) => polls(event) && show(false));
}
