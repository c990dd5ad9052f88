// Small functions that the other scripts share.

const $ = id => document.getElementById(id);

// Makes an element. Attributes that are functions become event listeners. Text children are never read as markup.
function make(tag, attributes, ...children) {
  const isSVG = ['svg', 'g', 'path', 'rect', 'text', 'title'].includes(tag);
  const node = isSVG ? document.createElementNS('http://www.w3.org/2000/svg', tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.filter(Boolean));
  return node;
}

// Like replaceChildren, but it moves only the nodes that are out of place, so that focus and selections survive.
function setChildren(parent, nodes) {
  const wanted = new Set(nodes);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

// Leaves unchanged text alone, so that a selection in it survives.
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

// The value that a Map holds for a key. If it has none, `create` makes it.
function cached(map, key, create) {
  if (!map.has(key)) map.set(key, create());
  return map.get(key);
}

const httpURLOrNull = text => /^https?:\/\//i.test(text ?? '') ? text : null;
const countWithNoun = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? '' : 's'}`;
const asText = value => typeof value === 'string' ? value : JSON.stringify(value);

// Like JSON.parse, but it keeps the digits of a whole number that JavaScript would round.
function parseJSON(text) {
  return JSON.parse(text, (key, value, context) => {
    const isRounded = Number.isInteger(value) && !Number.isSafeInteger(value);
    return isRounded && JSON.rawJSON ? JSON.rawJSON(context.source) : value;
  });
}

// "5 min ago", "now" or "in 2 h".
function relativeTime(time) {
  const seconds = (Date.parse(time) - Date.now()) / 1000;
  const units = [[86400, 'd'], [3600, 'h'], [60, 'min'], [1, 's']];
  const [size, unit] = units.find(([length]) => Math.abs(seconds) >= length) ?? [];
  if (!unit) return 'now';
  const span = `${Math.floor(Math.abs(seconds) / size)} ${unit}`;
  return seconds < 0 ? `${span} ago` : `in ${span}`;
}
