import { droppedFiles } from "./dropped-files.js";

const AT_ONCE = 4;
const PAUSES_MS = [500, 2000, 5000];

const $ = (id) => document.getElementById(id);
const form = $("upload");
const token = form.elements.csrfmiddlewaretoken.value;
const suffixes = form.dataset.suffixes.split(" ");
const chosen = new Map();
let skipped = 0;
let sending = false;
let addresses = form.dataset.file ? { file: form.dataset.file, finish: form.dataset.finish } : null;

const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

function isImage(path) {
  return suffixes.some((suffix) => path.toLowerCase().endsWith(suffix)) && !/(^|\/)(\._|__MACOSX\/)/.test(path);
}

function add(files) {
  if (sending) return;
  for (const { file, path } of files) {
    if (isImage(path)) chosen.set(`${path}|${file.size}|${file.lastModified}`, { file, path, sent: false });
    else skipped += 1;
  }
  showChosen();
}

function showChosen() {
  const megabytes = [...chosen.values()].reduce((sum, { file }) => sum + file.size, 0) / 1e6;
  const images = chosen.size ? `${count(chosen.size, "image")} chosen (${megabytes.toFixed(1)} MB).` : "";
  $("chosen").textContent = `${images} ${skipped ? `Left out, as not images: ${count(skipped, "file")}.` : ""}`;
  $("clear").hidden = sending || !(chosen.size || skipped);
  $("send").disabled = sending || !chosen.size;
}

async function post(address, body) {
  const response = await fetch(address, { method: "POST", body, headers: { Accept: "application/json", "X-CSRFToken": token } });
  if (response.status === 401) throw new Error("you were signed out. Sign in again in another tab");
  if (!response.ok && response.status !== 400) throw new Error(`the server answered ${response.status}`);
  return response.json();
}

async function createBatch() {
  const answer = await post(location.pathname, new FormData(form));
  for (const field of form.querySelectorAll("[data-field]")) {
    const errors = answer.errors?.[field.dataset.field] ?? [];
    field.querySelector(".error").textContent = errors.join(" ");
    for (let box = field.closest("details"); errors.length && box; box = box.parentElement.closest("details")) box.open = true;
  }
  return answer.errors ? null : answer;
}

async function sendFile(item) {
  const body = new FormData();
  body.set("path", item.path);
  body.set("size", item.file.size);
  if (item.file.size <= Number(form.dataset.maxBytes)) body.set("file", item.file, "image");
  for (const pause of [...PAUSES_MS, null]) {
    try {
      const answer = await post(addresses.file, body);
      return answer.error;
    } catch (error) {
      if (pause === null) return error instanceof TypeError ? "the connection failed, or the file has changed" : error.message;
      await new Promise((resume) => setTimeout(resume, pause));
    }
  }
}

/** Returns what went wrong, by file. A few failures in a row mean that the server is away, so it stops early. */
async function sendAll() {
  const waiting = [...chosen.values()].filter((item) => !item.sent);
  const failures = [];
  Object.assign($("progress"), { hidden: false, max: chosen.size, value: chosen.size - waiting.length });
  async function sender() {
    while (waiting.length && failures.length < AT_ONCE) {
      const item = waiting.shift();
      const failure = await sendFile(item);
      item.sent = !failure;
      if (failure) failures.push(`${item.path}: ${failure}.`);
      else $("progress").value += 1;
      $("sent").textContent = `${$("progress").value} of ${chosen.size}`;
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, sender));
  return failures;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  sending = $("problem").hidden = true;
  showChosen();
  let problem = "";
  try {
    addresses ??= await createBatch();
    if (addresses) {
      const failures = await sendAll();
      if (!failures.length) {
        sending = false;
        form.action = addresses.finish;
        return form.submit();
      }
      problem = `Not everything was sent. ${failures.join(" ")} Press the button to send what is missing.`;
    }
  } catch (error) {
    problem = `The upload could not start: ${error.message}.`;
  }
  Object.assign($("problem"), { textContent: problem, hidden: !problem });
  sending = false;
  showChosen();
});

$("files").addEventListener("change", ({ target }) => {
  add([...target.files].map((file) => ({ file, path: file.name })));
  target.value = "";
});
$("clear").addEventListener("click", () => {
  chosen.clear();
  skipped = 0;
  showChosen();
});
// The whole page takes drops, so that a near miss does not open the picture in place of the form.
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  $("drop").classList.add("over");
});
document.addEventListener("dragleave", () => $("drop").classList.remove("over"));
document.addEventListener("drop", async (event) => {
  event.preventDefault();
  $("drop").classList.remove("over");
  add(await droppedFiles(event.dataTransfer));
});
window.addEventListener("beforeunload", (event) => sending && event.preventDefault());
