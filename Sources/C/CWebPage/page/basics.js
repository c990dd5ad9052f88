// Small functions that the other scripts share.

const $ = id => document.getElementById(id);

// Makes an element. Attributes that are functions become event listeners. Text children are never read as markup.
function make(tag, attributes, ...children) {
  const isSVG = ['svg', 'svg:a', 'g', 'path', 'rect', 'circle', 'text', 'title'].includes(tag);
  const node = isSVG
    ? document.createElementNS('http://www.w3.org/2000/svg', tag.replace('svg:', ''))
    : document.createElement(tag);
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
const shortened = (text, length) => text.length > length ? `${text.slice(0, length - 1)}…` : text;
const joined = parts => parts.filter(Boolean).join(' · ');
const isPressed = id => $(id).getAttribute('aria-pressed') === 'true';
const isMapping = value => value !== null && typeof value === 'object' && !Array.isArray(value)
  && !JSON.isRawJSON?.(value);

// Every value within nested mappings that is itself no mapping, as [path, value]. A list is one value.
function leaves(value, path) {
  if (!isMapping(value)) return [[path, value]];
  return Object.entries(value).flatMap(([key, member]) => leaves(member, path ? `${path}.${key}` : key));
}

// Sets the text, and hides the element if there is none.
function showText(node, text) {
  node.hidden = !text;
  setText(node, text || '');
}

// Makes a button switch its pressed state, and then call `changed`.
function onToggle(id, changed) {
  $(id).addEventListener('click', () => {
    $(id).setAttribute('aria-pressed', !isPressed(id));
    changed();
  });
}

// For each drawing function, the arguments of its last call as JSON.
const lastDrawn = new Map();

// Redrawing would take away the focus and the selection, so do it only if the values have changed.
function drawIfChanged(draw, ...values) {
  const text = JSON.stringify(values);
  if (lastDrawn.get(draw) !== text) draw(...values);
  lastDrawn.set(draw, text);
}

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

const makeTime = time => make('time', {datetime: time, title: new Date(time).toLocaleString()}, relativeTime(time));

setInterval(() => {
  for (const time of document.querySelectorAll('time')) setText(time, relativeTime(time.dateTime));
}, 5000);
