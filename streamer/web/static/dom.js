// Builds elements. Text only ever becomes text nodes, so no name or transcript can become markup.

/** h("button.quiet", {onclick}, "text", child...). Keys that begin with "--" set style variables. */
export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const [key, value] of Object.entries(properties)) {
    if (key.startsWith("--")) node.style.setProperty(key, value);
    else if (key.startsWith("aria-") || key === "role" || key === "list") node.setAttribute(key, value);
    else node[key] = value;
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

/** svg("polygon.zone", {points}, child...). */
export function svg(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  node.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children);
  return node;
}

const rowsOf = new WeakMap();

/**
 * Makes `parent` hold a row for each item. `create(item)` gives {node, update?}. Rows whose key is still
 * wanted are kept, so that a page that changes every second loses neither focus nor a click.
 */
export function sync(parent, items, keyOf, create) {
  const before = rowsOf.get(parent) ?? new Map();
  const rows = new Map();
  for (const item of items) {
    const key = keyOf(item);
    const row = rows.get(key) ?? before.get(key) ?? create(item);
    row.update?.(item);
    rows.set(key, row);
  }
  for (const [key, row] of before) if (!rows.has(key)) row.node.remove();
  [...rows.values()].forEach(({ node }, index) => {
    if (parent.children[index] !== node) parent.insertBefore(node, parent.children[index] ?? null);
  });
  rowsOf.set(parent, rows);
}

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Gives a box's left, top, right and bottom to the styles. */
export function setEdges(node, box) {
  box?.forEach((edge, index) => node.style.setProperty(`--edge${index}`, edge));
}

export function setPicture(image, url) {
  image.hidden = !url;
  if (url && image.getAttribute("src") !== url) image.src = url;
}

/** A click handler that passes over the second half of a double click, which would undo the first or hit another row. */
export const onPress = (action) => (event) => void (event.detail < 2 && action(event));

let noticeTimer;

export function notify(text) {
  const notice = document.getElementById("notice");
  notice.textContent = text;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => notice.replaceChildren(), 3000 + 50 * text.length);
}

export const pageData = () => JSON.parse(document.getElementById("data").textContent);
