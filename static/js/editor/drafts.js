/**
 * Edits that the server has not yet confirmed. Each is written to the browser's storage first, so it outlives the tab,
 * and is sent from whichever board page is open next. A draft is {address, name, key, turn, inspection, blind, state},
 * with the revision and state that it was made from as `base` and `baseState`.
 */
import { $, make } from "../dom.js";
import { post } from "../post.js";

const PREFIX = `timberweb draft ${document.body.dataset.user} `;
const SEND_AFTER_MS = 250;
const RETRY_MS = 2000;

const drafts = new Map(Object.keys(localStorage).filter((name) => name.startsWith(PREFIX)).map((name) => JSON.parse(localStorage[name])).map((draft) => [draft.key, draft]));
const troubles = new Map(); // by key: why it could not be sent, or the other person's version
let isStored = true;
let timer = 0;
let sending = Promise.resolve();

/** Sends the events `saved`, `failed` and `settled`, with the draft's key and address. */
export const news = new EventTarget();
const tell = (type, { key, address }, answer) => news.dispatchEvent(Object.assign(new Event(type), { key, address, answer }));

export const draftFor = (address) => [...drafts.values()].findLast((draft) => draft.address === address);

/** Stores a draft, and sends it once the edits pause. */
export function keep(draft) {
  store(draft);
  clearTimeout(timer);
  timer = setTimeout(flush, SEND_AFTER_MS);
}

/** Sends every draft now, apart from those that wait for a choice between two versions. */
export function flush() {
  clearTimeout(timer);
  return (sending = sending.then(async () => {
    for (const key of [...drafts.keys()]) if (drafts.has(key) && !troubles.get(key)?.state) await send(drafts.get(key));
    showTroubles();
  }));
}

function store(draft) {
  drafts.set(draft.key, draft);
  try {
    localStorage[PREFIX + draft.key] = JSON.stringify(draft);
  } catch {
    isStored = false; // the storage is full, so leaving the page has to ask first
  }
}

function forget({ key, turn }) {
  drafts.delete(key);
  troubles.delete(key);
  if (JSON.parse(localStorage[PREFIX + key] ?? "{}").turn <= turn) localStorage.removeItem(PREFIX + key); // another tab may have gone on
}

async function send(draft) {
  const { address, key, turn, inspection, base, blind, state } = draft;
  const items = Object.values(state.items).filter((item) => item.state !== "open");
  try {
    const response = await post(address, JSON.stringify({ key, turn, inspection, base, blind, ...state, items }));
    const answer = await response.json();
    if (answer.error) throw new Error(answer.error);
    if (response.status === 409) {
      troubles.set(key, answer);
      return tell("failed", draft);
    }
    troubles.delete(key);
    if (drafts.get(key) === draft) forget(draft);
    else store({ ...drafts.get(key), base: answer.base, baseState: state });
    tell("saved", draft, { ...answer, state, isLatest: !drafts.has(key) });
  } catch (error) {
    troubles.set(key, { cause: error instanceof TypeError ? "the connection is down" : error.message });
    tell("failed", draft);
    timer = setTimeout(flush, RETRY_MS);
  }
}

const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/**
 * Merges my state with theirs.
 * Whatever I changed is as I left it; all else is as they left it. Confirming a finding as it stands changes nothing,
 * so it gives way to whatever they did with that finding.
 */
function combined(base, mine, theirs) {
  const pick = (was, ours, others) => (isSame(was, ours) ? others : ours);
  const pickItem = (was, ours, others) => {
    const isConfirmed = was?.state === "open" && isSame({ ...was, state: "label" }, ours);
    if (isConfirmed && others?.state !== "open") return others;
    const item = pick(was, ours, others);
    // My check of the whole board would drop a finding that they have opened again.
    return item?.state === "open" && mine.complete && !base.complete && was?.state !== "open" ? { ...item, state: "label" } : item;
  };
  const ids = new Set([mine, theirs].flatMap(({ items }) => Object.keys(items)));
  const items = [...ids].map((id) => [id, pickItem(base.items[id], mine.items[id], theirs.items[id])]).filter(([, item]) => item);
  return { items: Object.fromEntries(items), complete: pick(base.complete, mine.complete, theirs.complete), species: pick(base.species, mine.species, theirs.species) };
}

async function settle(key, keepMine) {
  const [draft, theirs] = [drafts.get(key), troubles.get(key)];
  troubles.delete(key);
  if (keepMine) store({ ...draft, turn: draft.turn + 1, base: theirs.base, baseState: theirs.state, state: combined(draft.baseState, draft.state, theirs.state) });
  else forget(draft);
  await flush();
  tell("settled", draft);
}

/** Shows a notice for each draft that could not be saved. */
export function showTroubles() {
  const button = (text, key, keepMine) => make("button", { className: keepMine ? "primary" : "link", onclick: () => settle(key, keepMine) }, text);
  const notices = [...troubles].map(([key, { cause, who, when }]) => {
    const { name } = drafts.get(key);
    const parts = who
      ? [`${who} saved board ${name} at ${when}, while you were working on it. Your work is kept, and is not saved yet. `, button("Combine mine with theirs", key, true)]
      : [`Your work on board ${name} is kept in this browser, and will be saved as soon as it can be: ${cause}.`];
    return make("p", { className: "notice error", role: "alert" }, ...parts, " ", button("Discard mine", key, false));
  });
  const text = notices.map((notice) => notice.textContent).join();
  if ($("unsaved").dataset.text !== text) $("unsaved").replaceChildren(...notices);
  $("unsaved").dataset.text = text;
}

window.addEventListener("online", flush);
window.addEventListener("beforeunload", (event) => drafts.size && !isStored && event.preventDefault());
flush();
