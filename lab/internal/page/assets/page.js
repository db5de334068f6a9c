// @ts-check
// The server renders everything. This keeps the page up to date, and says plainly when it cannot.

import { previewNewForms } from "./forms.js";
import { labelCells, update } from "./morph.js";

const main = /** @type {HTMLElement} */ (document.getElementById("main"));
const live = /** @type {HTMLElement} */ (document.getElementById("live"));
const stale = /** @type {HTMLElement} */ (document.getElementById("stale"));

// The broker sends something every second, and looks at the cluster at least every three.
const SILENT_MS = 3000;
const SLOW_MS = 10000;
const RETRY_MS = 1000;

/** @type {AbortController | undefined} The stream that is open, or is about to be tried again. */
let stream;
/** @type {{Title: string, Main: string} | undefined} */
let rendering;
let trueAt = Date.now(); // When what is shown was last known to be true.
let silence = 0;

/** @type {(kind: string, text: string) => void} */
function showLink(kind, text) {
  live.className = "tag " + kind;
  if (live.textContent !== text) live.textContent = text;
}

const clock = () => new Date(trueAt).toISOString().slice(11, 19) + " UTC";

/** @param {string} why */
function showStale(why) {
  const text = `This page is stale: ${why}. It shows how things were at ${clock()}.`;
  if (stale.textContent !== text) stale.textContent = text;
  document.body.classList.add("stale");
  showLink("bad", "stale");
  for (const tag of main.querySelectorAll(".tag.good")) {
    tag.className = "tag";
    tag.textContent = "unknown";
  }
}

function expectMore() {
  clearTimeout(silence);
  silence = setTimeout(showStale, SILENT_MS, "the broker has stopped sending, and may be frozen");
}

/** @param {{Title?: string, Main?: string, Same?: boolean}} message */
function receive({ Title, Main, Same }) {
  expectMore();
  if (Title !== undefined && Main !== undefined) rendering = { Title, Main };
  else if (!Same) return Date.now() - trueAt > SLOW_MS ? showStale("the broker is slow to gather it") : undefined;
  if (rendering && (!Same || stale.textContent)) {
    const fresh = document.createElement("template");
    fresh.innerHTML = rendering.Main;
    update(main, fresh.content);
    previewNewForms();
    document.title = rendering.Title + " · minikafka";
  }
  trueAt = Date.now();
  stale.textContent = "";
  document.body.classList.remove("stale");
  showLink("good", "live");
}

/**
 * Reads the stream to its end. EventSource would not tell why it was refused.
 * @param {AbortSignal} signal
 * @returns {Promise<string>} why it has ended
 */
async function read(signal) {
  const headers = { Accept: "text/event-stream" };
  const response = await fetch(location.pathname + location.search, { headers, signal });
  if (response.status === 401) {
    return "the broker has restarted, so this browser must sign in again; open the page= address of its new ready line";
  }
  if (!response.ok || !response.body) return (await response.json()).error;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const messages = (rest + chunk.value).split("\n\n");
    rest = messages.pop() ?? "";
    for (const message of messages) receive(JSON.parse(message.slice("data: ".length)));
  }
  return "the broker has stopped";
}

/** A hidden tab lets go of its stream: a browser has only six connections to a host. */
async function follow() {
  stream?.abort();
  clearTimeout(silence);
  if (document.body.classList.contains("paused")) return showLink("warn", "stopped at " + clock());
  if (document.hidden) return;
  const { signal } = (stream = new AbortController());
  while (!signal.aborted) {
    expectMore();
    const why = await read(signal).catch(() => "the broker does not answer, and has probably stopped");
    if (signal.aborted) return;
    showStale(why);
    await new Promise((retry) => setTimeout(retry, RETRY_MS));
  }
}

/** @param {boolean} paused */
function pause(paused) {
  if (document.body.classList.contains("paused") === paused) return;
  document.body.classList.toggle("paused", paused);
  follow();
}

main.addEventListener("click", (event) => {
  if (event.target instanceof Element && event.target.closest("[data-pause]")) {
    pause(!document.body.classList.contains("paused"));
  }
});
main.addEventListener("acted", () => pause(false));
document.addEventListener("visibilitychange", follow);
labelCells(main);
previewNewForms();
follow();
