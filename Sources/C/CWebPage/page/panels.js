// The parts that the views of feeds and sinks share.

// Each row is made once and then updated, so that it keeps the focus.
const listRows = new Map();

function drawRow({view, name, state, details, error, onPoll}) {
  const row = cached(listRows, `${view} ${name}`, () => make('li', {},
    make('a', {href: addressOf(view, name)}, name),
    make('p', {class: 'faint'}),
    make('p', {class: 'fault'}),
    onPoll && make('button', {click: onPoll, 'aria-label': `Poll ${name} now`}, 'Poll now')));
  row.children[0].className = `state ${state}`;
  setText(row.children[1], joined([state !== 'ok' && state, ...details]));
  showText(row.children[2], error);
  return row;
}

// A row of labelled values. One that is null is left out.
function makeFigures(figures) {
  return make('dl', {class: 'panel figures'}, ...Object.entries(figures)
    .filter(([, value]) => (value ?? null) !== null)
    .map(([label, value]) => make('div', {},
      make('dt', {class: 'faint'}, label),
      make('dd', {}, typeof value === 'number' ? value.toLocaleString() : value))));
}

const makeState = state => make('span', {class: `state ${state}`}, state);
const makeFault = message => message && make('p', {class: 'panel fault'}, message);
const makePanel = (title, ...content) => make('div', {class: 'panel stack'}, make('h3', {}, title), ...content);

function rateText(perHour) {
  const [count, unit] = perHour >= 7200 ? [perHour / 3600, 's'] : perHour >= 120 ? [perHour / 60, 'min']
    : perHour >= 1 || perHour === 0 ? [perHour, 'h'] : [perHour * 24, 'day'];
  return `${count.toLocaleString(undefined, {maximumSignificantDigits: 2})}/${unit}`;
}

// Makes a button pause or resume the feed or sink that the view shows.
function onPauseButton(id, kind) {
  $(id).addEventListener('click', () => post($(id).textContent.toLowerCase(), {[kind]: route.name}));
}

const drawPauseButton = (id, state) => setText($(id), state === 'paused' ? 'Resume' : 'Pause');
