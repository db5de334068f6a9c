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
// A browser has six connections to a host for all its tabs. Only this many tabs keep one, and the others take turns
// with one more. That leaves two for buttons and links.
const KEPT_STREAMS = 3;
const FROZEN = "the broker has stopped sending, and may be frozen";

/** @typedef {{Title?: string, Main?: string, Same?: boolean, Unfinished?: boolean}} Message */

/** @type {AbortController | undefined} The stream that is open, or is about to be tried again. */
let stream;
/** @type {{Title: string, Main: string} | undefined} */
let rendering;
let trueAt = Date.now(); // When what is shown was last known to be true.
let silence = 0;
// A page that was reached from a stopped one stops too, once it is complete.
let arrivedStopped = new URL(location.href).searchParams.has("stopped");

const isPaused = () => document.body.classList.contains("paused");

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

/** @param {string} otherwise why the page is stale if nothing comes */
function expectMore(otherwise) {
  clearTimeout(silence);
  silence = setTimeout(showStale, SILENT_MS, otherwise);
}

/** @param {Message} message */
function receive({ Title, Main, Same, Unfinished }) {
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
  if (arrivedStopped && !Unfinished) pause(true);
}

/**
 * Reads the stream. EventSource would not tell why it was refused.
 * @param {AbortSignal} signal
 * @param {boolean} once whether to leave after the first complete rendering
 * @returns {Promise<string>} why it has ended, or nothing if it was left
 */
async function read(signal, once) {
  signal.throwIfAborted();
  expectMore(FROZEN);
  const headers = { Accept: "text/event-stream" };
  const response = await fetch(location.pathname + location.search, { headers, signal });
  if (response.status === 401) {
    return "the broker has restarted, so this browser must sign in again; open the page= address of its new ready line";
  }
  if (!response.ok || !response.body) return (await response.json()).error;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const texts = (rest + chunk.value).split("\n\n");
    rest = texts.pop() ?? "";
    for (const text of texts) {
      /** @type {Message} */
      const message = JSON.parse(text.slice("data: ".length));
      signal.throwIfAborted();
      expectMore(FROZEN);
      if (once && message.Unfinished && rendering) continue; // The search began anew. Keep what it had found.
      receive(message);
      if (once && message.Title !== undefined && !message.Unfinished) {
        await reader.cancel();
        return "";
      }
    }
  }
  return "the broker has stopped";
}

/**
 * Keeps a stream if the other tabs leave one, and otherwise takes a single look.
 * @param {AbortSignal} signal
 * @returns {Promise<string>} what read does
 */
async function look(signal) {
  if (!isSecureContext) return read(signal, true); // Tabs can share locks only on localhost or HTTPS.
  for (let i = 0; i < KEPT_STREAMS; i++) {
    const name = `stream ${i}`;
    const why = await navigator.locks.request(name, { ifAvailable: true }, (lock) => lock && read(signal, false));
    if (why) return why;
  }
  signal.throwIfAborted();
  expectMore("it waits for the broker to answer another tab");
  return navigator.locks.request("turn", { signal }, () => read(signal, true));
}

/** A tab that is hidden or stopped lets go of its stream. */
async function follow() {
  stream?.abort();
  clearTimeout(silence);
  if (isPaused()) return showLink("warn", arrivedStopped ? "stopped" : "stopped at " + clock());
  if (document.hidden) return;
  const { signal } = (stream = new AbortController());
  while (!signal.aborted) {
    const why = await look(signal).catch(() => "the broker does not answer, and has probably stopped");
    if (signal.aborted) return;
    if (why) showStale(why);
    await new Promise((retry) => setTimeout(retry, RETRY_MS));
  }
}

/**
 * Marks an address with the place at which this page is stopped, or takes the mark off if it is not.
 * @param {string} address
 */
function marked(address) {
  const url = new URL(address);
  const place = main.querySelector("[data-pause]")?.getAttribute("data-pause");
  if (isPaused() && place) url.searchParams.set("stopped", place);
  else url.searchParams.delete("stopped");
  return url.href;
}

/** @param {boolean} paused */
function pause(paused) {
  if (isPaused() === paused) return;
  document.body.classList.toggle("paused", paused);
  arrivedStopped &&= paused;
  history.replaceState(null, "", marked(location.href));
  for (const link of main.querySelectorAll("a")) {
    if (link.closest(".pager")) link.href = marked(link.href);
  }
  follow();
}

main.addEventListener("click", (event) => {
  if (event.target instanceof Element && event.target.closest("[data-pause]")) pause(!isPaused());
});
main.addEventListener("acted", () => pause(false));
document.addEventListener("visibilitychange", follow);
labelCells(main);
previewNewForms();
follow();
