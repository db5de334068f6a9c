// @ts-check
// Posts the forms of actions. The server says what each would do, and which command does the same.

const main = /** @type {HTMLElement} */ (document.getElementById("main"));
const outcome = /** @type {HTMLElement} */ (document.getElementById("outcome"));
const question = /** @type {HTMLDialogElement} */ (document.getElementById("question"));

// A second click this soon after an action is taken for part of the first, even if another button is there by then.
const REST_MS = 1000;
const SAME_SPOT_PX = 10;
const TYPING_MS = 120;

/** @typedef {{Command?: string, Warning?: string, Outcome?: string, Next?: string, Error?: string}} Reply */

/**
 * @param {HTMLFormElement} form
 * @returns {(step: "" | "preview" | "confirmed") => Promise<Reply>} what posts the form as it is now
 */
function poster(form) {
  const [address, fields] = [form.action, new URLSearchParams()];
  new FormData(form).forEach((value, name) => fields.append(name, String(value)));
  return async (step) => {
    fields.set("step", step);
    try {
      const reply = await (await fetch(address, { method: "POST", body: fields })).json();
      return { ...reply, Error: reply.Error ?? reply.error };
    } catch {
      return { Error: "the broker does not answer, so it is not known whether this was done" };
    }
  };
}

/** @type {(element: Element | null, text: string | undefined) => void} */
function write(element, text = "") {
  if (element && element.textContent !== text) element.textContent = text;
}

/** @type {WeakMap<HTMLFormElement, number>} The timer of each form's latest preview. */
const previews = new WeakMap();

/** @type {(form: HTMLFormElement, typed: boolean) => void} */
function preview(form, typed) {
  clearTimeout(previews.get(form));
  const timer = setTimeout(async () => {
    const reply = await poster(form)("preview");
    if (previews.get(form) !== timer || reply.Command === undefined) return;
    write(form.querySelector("[data-command]"), reply.Command);
    write(form.querySelector("[data-warning]"), typed ? reply.Error || reply.Warning : "");
  }, typed ? TYPING_MS : 0);
  previews.set(form, timer);
}

export function previewNewForms() {
  for (const code of main.querySelectorAll("[data-command]")) {
    const form = code.closest("form");
    if (form && !previews.has(form)) preview(form, false);
  }
}

let hiding = 0;

/** @type {(kind: "busy" | "good" | "bad", text: string) => void} */
function tell(kind, text) {
  outcome.className = kind;
  outcome.textContent = text;
  clearTimeout(hiding);
  if (kind !== "busy") hiding = setTimeout(write, kind === "bad" || text.length > 120 ? 20000 : 6000, outcome);
}

/** @type {(reply: Reply) => Promise<boolean>} */
function ask({ Warning, Command }) {
  write(outcome, "");
  write(question.querySelector("p"), Warning);
  write(question.querySelector("code"), Command);
  question.returnValue = "";
  question.showModal();
  return new Promise((answer) => (question.onclose = () => answer(question.returnValue === "yes")));
}

/** @type {WeakMap<HTMLFormElement, number>} Until when each form takes no submission. */
const restsUntil = new WeakMap();
/** @type {{x: number, y: number, form: HTMLFormElement} | undefined} */
let lastClick;

/** @type {(form: HTMLFormElement) => boolean} */
const isResting = (form) => performance.now() < (restsUntil.get(form) ?? 0);

/** @type {(form: HTMLFormElement, ms: number) => void} */
function rest(form, ms) {
  restsUntil.set(form, performance.now() + ms);
  const show = () => form.querySelectorAll("button").forEach((b) => (b.ariaDisabled = isResting(form) ? "true" : null));
  show();
  if (ms < Infinity) setTimeout(show, ms + 10);
}

/** @param {HTMLFormElement} form */
async function submit(form) {
  const post = poster(form);
  const sent = [...form.querySelectorAll("input[data-resets]")].map((field) => {
    const input = /** @type {HTMLInputElement} */ (field);
    return { input, value: input.value };
  });
  rest(form, Infinity);
  tell("busy", "Working…");
  let reply = await post("");
  if (reply.Warning) {
    if (!(await ask(reply))) return rest(form, 0);
    tell("busy", "Working…");
    reply = await post("confirmed");
  }
  rest(form, REST_MS);
  if (reply.Error) return tell("bad", `Failed: ${reply.Error}`);
  const command = reply.Command ?? "";
  tell("good", `${command.length > 200 ? command.slice(0, 200) + "…" : command}\n${reply.Outcome}`);
  for (const { input, value } of sent) {
    if (input.type === "checkbox") input.checked = false;
    else if (input.value === value) input.value = ""; // Otherwise the next is being typed already.
  }
  if (form.querySelector("[data-command]")) preview(form, false);
  main.dispatchEvent(new Event("acted"));
  if (reply.Next) location.assign(reply.Next);
}

/** @param {Element} source */
async function copy(source) {
  try {
    await navigator.clipboard.writeText(source.textContent ?? "");
    tell("good", "Copied.");
  } catch {
    tell("bad", "The browser lets this page copy only on localhost or HTTPS. Select the text instead.");
  }
}

main.addEventListener("submit", (event) => {
  if (!(event.target instanceof HTMLFormElement) || event.target.method !== "post") return;
  event.preventDefault();
  // Enter in a key leads on to the value, and writes nothing.
  const typedIn = event.target.querySelector("input:focus");
  const next = event.target.elements.namedItem(typedIn?.getAttribute("data-next") ?? "");
  if (next instanceof HTMLElement) next.focus();
  else if (!isResting(event.target)) submit(event.target);
});

document.addEventListener("click", (event) => {
  const button = event.target instanceof Element ? event.target.closest("button") : null;
  const isRepeat = lastClick && Math.hypot(event.x - lastClick.x, event.y - lastClick.y) < SAME_SPOT_PX;
  if (event.detail > 0 && isRepeat && lastClick && isResting(lastClick.form) && (!question.open || event.detail > 1)) {
    event.preventDefault();
  } else if (button?.form?.method === "post") {
    lastClick = { x: event.x, y: event.y, form: button.form };
  } else if (button?.dataset.copy) {
    copy(document.querySelector(button.dataset.copy) ?? button);
  }
});

main.addEventListener("input", ({ target }) => {
  if (!(target instanceof HTMLElement)) return;
  const form = target.closest("form");
  if (form?.method !== "post") return;
  const box = form.elements.namedItem(target.dataset.unticks ?? "");
  if (box instanceof HTMLInputElement) box.checked = false;
  if (restsUntil.get(form) !== Infinity) rest(form, 0); // What was typed anew is meant.
  preview(form, true);
});
