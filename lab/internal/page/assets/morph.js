// @ts-check
// Brings what is shown into line with a newer rendering.

// The reader and the script set these attributes, not the server.
const OURS = ["open", "aria-disabled", "tabindex"];

/**
 * If the focused element goes, the focus moves to what held it, and not back to the top of the page.
 * @param {HTMLElement} main
 * @param {DocumentFragment} fresh
 */
export function update(main, fresh) {
  const holders = [];
  for (let e = document.activeElement; e instanceof HTMLElement && main.contains(e); e = e.parentElement) {
    holders.push(e);
  }
  labelCells(fresh);
  morphChildren(main, fresh);
  const holder = holders.find((e) => e.isConnected);
  if (holder && holder !== document.activeElement) {
    if (holder.tabIndex < 0) holder.tabIndex = -1;
    holder.focus({ preventScroll: true });
  }
}

/**
 * Gives each cell that holds something the name of its column, which a narrow window shows in place of the heading.
 * @param {ParentNode} root
 */
export function labelCells(root) {
  for (const table of root.querySelectorAll("table")) {
    const names = [...table.querySelectorAll("th")].map((heading) => heading.textContent?.trim());
    for (const cell of table.querySelectorAll("td")) {
      const name = names[cell.cellIndex];
      if (name && cell.colSpan === 1 && cell.textContent?.trim()) cell.dataset.label = name;
    }
  }
}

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
  } else if (!shown.isEqualNode(fresh) && !shown.matches("[data-command], [data-warning]")) {
    for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
      const value = fresh.getAttribute(name);
      if (OURS.includes(name) || value === shown.getAttribute(name)) continue;
      if (value === null) shown.removeAttribute(name);
      else shown.setAttribute(name, value);
    }
    morphChildren(shown, fresh);
  }
  return shown;
}
