/** The board page. Going to another board replaces its contents, from a copy that was fetched beforehand. */
import { $, all, isTyping, make } from "./dom.js";
import { draftFor, flush, news, showTroubles } from "./editor/drafts.js";
import { Editor } from "./editor/editor.js";
import { tilesFor } from "./viewer/tiles.js";
import { openingMm, Viewer, withSizes } from "./viewer/viewer.js";

const isBoard = (address) => /\/boards\/\d+$/.test(new URL(address).pathname);
const labelsAddress = () => `${location.pathname}/labels`;
const OPENING_MS = 150; // what is in sight is drawn first; saving and preloading wait
const DECIDING_KEYS = ["Enter", "y", "x"]; // these move on, so a double click would decide the next board or finding unseen
let actions = {};
let leaving = new AbortController();
let ahead = {};
let isMoving = false;

async function fetchPage(address, headers = {}) {
  const response = await fetch(address, { headers });
  if (!response.ok || response.redirected) throw new Error(response.status);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

function boardOf(page) {
  const data = page.getElementById("board-data");
  return data && withSizes(JSON.parse(data.textContent));
}

async function go(address) {
  if (!address || isMoving) return;
  isMoving = true;
  try {
    if (address !== ahead.address) await flush();
    if (!isBoard(address)) {
      if (!draftFor(labelsAddress())) location.assign(address); // only a board page sends unsaved work, or tells of it
      return;
    }
    const page = (address === ahead.address && (await ahead.page)) || (await fetchPage(address));
    if (address !== location.href) history.pushState(null, "", address);
    document.title = page.title;
    const focused = document.querySelector("main :focus-visible")?.id;
    document.querySelector("main").replaceWith(page.querySelector("main"));
    $(focused)?.focus();
    htmx.process(document.querySelector("main"));
    open();
  } catch (error) {
    if (!(error instanceof TypeError)) location.assign(address); // with no connection, this page and its work stay
  } finally {
    isMoving = false;
  }
}

function preload(address, viewer) {
  const images = []; // held, so that the browser keeps them decoded
  const withTiles = (page) => {
    const board = boardOf(page);
    if (!board || !viewer) return page;
    const { box, lanes } = viewer.detail;
    const mmPerPx = board.heightMm / lanes[0].size[1];
    const spanMm = box.clientWidth * mmPerPx;
    const leftMm = Math.max(0, Math.min(openingMm(board) - spanMm / 2, board.lengthMm - spanMm));
    const stretches = [[0, board.lengthMm, viewer.overview.mmPerPx, false], [leftMm, leftMm + spanMm, mmPerPx, $("relief").checked]];
    for (const face of board.faces) for (const stretch of stretches) for (const [, { href }] of tilesFor(board, face, ...stretch)) images.push(make("img", { src: href }));
    return page;
  };
  ahead = address && isBoard(address) ? { address, images, page: fetchPage(address, { "X-Ahead": "1" }).then(withTiles, () => null) } : {};
}

function open() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const board = boardOf(document);
  const follow = (id) => () => go($(id)?.href);
  const viewer = board && new Viewer(board, signal);
  const editor = board?.editor && new Editor(viewer, follow("next"), signal);
  const keys = [
    ...(editor?.keys ?? []),
    ...(viewer?.keys ?? []),
    ["← →", "previous or next board", { ArrowLeft: follow("previous"), ArrowRight: follow("next") }],
    ["E", "edit, or stop editing", { e: follow("mode") }],
    ["O", "override the verdict", { o: () => $("override")?.click() }],
    ["L", "history, to restore earlier labels", { l: follow("history") }],
    ["?", "this list", { "?": () => $("help")?.showModal() }],
  ];
  actions = Object.assign({}, ...keys.map(([, , own]) => own).reverse());
  $("help")?.querySelector("dl").append(...keys.flatMap(([names, meaning]) => [make("dt", {}, names), make("dd", {}, meaning)]));
  for (const button of all("[data-key]")) {
    const { key } = button.dataset;
    const onclick = ({ detail }) => {
      if (detail) button.blur(); // after a click, Enter is for the board again
      if (detail < 2 || !DECIDING_KEYS.includes(key)) actions[key]();
    };
    Object.assign(button, { title: button.title || `Key: ${key.toUpperCase()}`, onclick });
  }
  for (const id of ["previous", "next", "mode", "history"]) $(id)?.addEventListener("click", (event) => event.ctrlKey || (event.preventDefault(), follow(id)()));
  $("override")?.addEventListener("click", () => (flush(), $("override-dialog").showModal()));
  const address = labelsAddress();
  // Work that was left over from before, or combined with someone else's, changes what this page should show.
  news.addEventListener("settled", (event) => event.address === address && go(location.href), { signal });
  news.addEventListener("saved", (event) => event.address === address && event.key !== editor?.annotations.draft.key && go(location.href), { signal });
  showTroubles();
  if (location.hash) viewer?.visit(location.hash.slice(1));
  ahead = {};
  setTimeout(async () => {
    await flush();
    if (!signal.aborted) preload($("next").href, viewer);
  }, OPENING_MS);
}

document.addEventListener("keydown", (event) => {
  const isLetter = event.key.length === 1;
  const hasControl = event.ctrlKey || event.metaKey;
  const name = `${hasControl ? "Ctrl+" : ""}${event.shiftKey && (hasControl || !isLetter) ? "Shift+" : ""}${isLetter ? event.key.toLowerCase() : event.key}`;
  const pressesButton = name === "Enter" && event.target.matches(":is(a, button, summary):focus-visible");
  const movesSlider = name.startsWith("Arrow") && event.target.matches("[type=range]:focus-visible");
  const closesMenu = name === "Escape" && event.target.closest(".menu");
  const isForControl = (pressesButton || movesSlider || closesMenu || isTyping(event)) && !event.target.closest("dialog"); // a closed dialog keeps the focus until the next frame
  if (!Object.hasOwn(actions, name) || event.altKey || isForControl || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  if (!(event.repeat && name === "Enter")) actions[name](); // a key held down must not check board after board
});
window.addEventListener("popstate", () => location.reload());
open();
