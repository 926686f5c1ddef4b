/** Keeps the operator's screen up to date, and covers it as soon as the server fails to answer. */
const PAUSE_MS = 500;
const SILENT_MS = 2000;
const lost = document.getElementById("lost");
let heardAt = new Date();

async function refresh() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(SILENT_MS) });
  if (response.redirected) location.reload(); // its user has been signed out
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const screen = page.getElementById("screen");
  if (!screen) throw new Error(`The server answered with the status ${response.status}.`);
  Idiomorph.morph(document.getElementById("screen"), screen);
  heardAt = new Date();
}

async function keepRefreshing() {
  try {
    await refresh();
    lost.hidden = true;
  } catch {
    if (lost.hidden) lost.querySelector("time").textContent = heardAt.toLocaleTimeString("en-GB");
    lost.hidden = false;
  }
  setTimeout(keepRefreshing, PAUSE_MS);
}

document.addEventListener("click", (event) => {
  if (event.target.id === "full-screen") document.documentElement.requestFullscreen();
});
// A browser lets a page keep the display awake only over HTTPS or on the server itself, and only while it is shown.
const keepAwake = () => navigator.wakeLock?.request().catch(() => {});
document.addEventListener("visibilitychange", keepAwake);
keepAwake();
setTimeout(keepRefreshing, PAUSE_MS);
