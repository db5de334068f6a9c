// @ts-check
// The server renders everything. This keeps the page up to date, and sends its forms to the HTTP API.

const main = /** @type {HTMLElement} */ (document.getElementById("main"));
const live = /** @type {HTMLElement} */ (document.getElementById("live"));
const outcome = /** @type {HTMLElement} */ (document.getElementById("outcome"));

/**
 * Makes a node's children like another's, in place, so that focus, selection and typed text survive.
 * @param {Node} shown
 * @param {Node} fresh
 */
function morphChildren(shown, fresh) {
  /** @type {(node: Node) => string} */
  const identity = (node) => node.nodeName + (node instanceof Element ? "#" + node.id : "");
  const spare = Map.groupBy(shown.childNodes, identity);
  const children = [...fresh.childNodes].map((node) => morph(spare.get(identity(node))?.shift(), node));
  [...spare.values()].flat().forEach((node) => node.remove());
  // From the end, so that text goes around the elements that stay. Moving one of those would take its focus.
  /** @type {ChildNode | null} */
  let after = null;
  for (const child of children.reverse()) {
    const inPlace = child instanceof Element ? precedes(child, after) : child.nextSibling === after;
    if (child.parentNode !== shown || !inPlace) shown.insertBefore(child, after);
    after = child;
  }
}

/** @type {(node: Node, other: Node | null) => boolean} */
const precedes = (node, other) => !other || !!(node.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING);

/**
 * @param {ChildNode | undefined} shown
 * @param {ChildNode} fresh
 * @returns {ChildNode} whichever of the two is to be in the page
 */
function morph(shown, fresh) {
  if (!shown) return fresh;
  if (!(shown instanceof Element && fresh instanceof Element)) {
    if (shown.nodeValue !== fresh.nodeValue) shown.nodeValue = fresh.nodeValue;
  } else if (!shown.isEqualNode(fresh) && !shown.hasAttribute("data-command")) {
    for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
      const value = fresh.getAttribute(name);
      if (name === "open" || value === shown.getAttribute(name)) continue; // The reader decides what is open.
      if (value === null) shown.removeAttribute(name);
      else shown.setAttribute(name, value);
    }
    morphChildren(shown, fresh);
  }
  return shown;
}

/** @type {EventSource | undefined} */
let source;

/** A hidden tab lets go of its stream: a browser has only six connections to a host. */
function follow() {
  source?.close();
  if (document.hidden) return;
  const mine = (source = new EventSource(location.pathname + location.search));
  mine.onmessage = (event) => {
    /** @type {{Title: string, Main: string}} */
    const rendering = JSON.parse(event.data);
    const fresh = document.createElement("template");
    fresh.innerHTML = rendering.Main;
    morphChildren(main, fresh.content);
    showCommands();
    document.title = rendering.Title + " · minikafka";
    showLink("good", "live");
  };
  mine.onerror = () => {
    showLink("bad", "not connected");
    if (mine.readyState === EventSource.CLOSED) setTimeout(follow, 2000); // After a refusal it would not try again.
  };
}

/** @type {(kind: string, text: string) => void} */
function showLink(kind, text) {
  live.className = "tag " + kind;
  if (live.textContent !== text) live.textContent = text;
}

/** @type {(word: string) => string} */
const quote = (word) => (/^[\w.:-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

/**
 * What a form sends, and the command that does the same.
 * @param {HTMLFormElement} form
 * @returns {{body: object, command: string}}
 */
function request(form) {
  const fields = new FormData(form);
  /** @type {(name: string) => string} */
  const field = (name) => String(fields.get(name) ?? "");
  const { verb, topic, partition } = form.dataset;
  if (verb === "advance") {
    const duration = field("duration").trim();
    return { body: { duration }, command: `minikafka advance ${quote(duration)}` };
  }
  if (verb !== "produce") return { body: {}, command: form.querySelector("code")?.textContent ?? "" };
  const key = field("key") || null;
  const value = fields.has("tombstone") ? null : field("value");
  const words = [
    value !== null && `printf '%s\\n' ${quote(value)} |`,
    "minikafka produce",
    partition && `--partition ${partition}`,
    key && `--key=${quote(key)}`,
    value === null && "--null",
    topic,
  ];
  const record = { key, value, partition: partition ? Number(partition) : undefined };
  return { body: { records: [record] }, command: words.filter(Boolean).join(" ") };
}

function showCommands() {
  for (const code of main.querySelectorAll("[data-command]")) {
    const { command } = request(/** @type {HTMLFormElement} */ (code.closest("form")));
    if (code.textContent !== command) code.textContent = command;
  }
}

/** @typedef {{error?: string, events?: {action: string}[], written?: {partition: number, baseOffset: number}[]}} Reply */

/** @type {(reply: Reply) => string} */
function describe({ events, written }) {
  if (written) return `written to partition ${written[0].partition} at offset ${written[0].baseOffset}`;
  if (!events) return "done";
  const actions = [...Map.groupBy(events, (event) => event.action)];
  return actions.map(([action, all]) => `${all.length} ${action}`).join(", ") || "no segment changed";
}

let hiding = 0;

/** @type {(kind: "busy" | "good" | "bad", text: string) => void} */
function tell(kind, text) {
  outcome.className = kind;
  outcome.textContent = text;
  clearTimeout(hiding);
  if (kind !== "busy") hiding = setTimeout(() => (outcome.textContent = ""), kind === "bad" ? 20000 : 6000);
}

/** @param {HTMLFormElement} form */
async function submit(form) {
  const { body, command } = request(form);
  /** @type {(body: object) => Promise<Response>} */
  const post = (body) => fetch(form.action, { method: "POST", body: JSON.stringify(body) });
  tell("busy", `${command} …`);
  try {
    let response = await post(body);
    if (response.status === 428) {
      if (!confirm("This deletes for good whatever is then past its retention. Go on?")) return tell("good", "Not done.");
      response = await post({ ...body, confirm: true });
    }
    /** @type {Reply} */
    const reply = await response.json();
    if (response.ok) tell("good", `${command}: ${describe(reply)}`);
    else tell("bad", `Failed: ${reply.error}`);
  } catch (error) {
    tell("bad", `Failed: the broker does not answer (${error})`);
  }
}

main.addEventListener("submit", (event) => {
  if (event.target instanceof HTMLFormElement && "verb" in event.target.dataset) {
    event.preventDefault();
    submit(event.target);
  }
});
main.addEventListener("input", showCommands);
document.addEventListener("visibilitychange", follow);
showCommands();
follow();
