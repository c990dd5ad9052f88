// The panels of the inputs, the feeds and the sinks.

const maxFeedsShown = 50;
// Each row is made once and then updated, so that it keeps the focus.
const panelRows = new Map();

function drawRow({key, name, state, details, error, onPoll}) {
  const row = cached(panelRows, key, () => make('li', {},
    make('b', {}, name),
    make('p', {class: 'faint'}),
    make('p', {class: 'fault'}),
    onPoll && make('button', {click: onPoll, 'aria-label': `Poll ${name} now`}, 'Poll now')));
  Object.assign(row.children[0], {className: `state ${state}`, title: state});
  setText(row.children[1], details.filter(Boolean).join(' · '));
  setText(row.children[2], error ?? '');
  return row;
}

// An input that holds text stays text. Any other takes what was typed as JSON, if it is JSON.
function inputValue(typed, holdsText) {
  try {
    return holdsText ? typed : parseJSON(typed);
  } catch {
    return typed;
  }
}

function makeInputForm(name) {
  const field = make('input', {autocomplete: 'off'});
  const form = make('form', {async submit(event) {
    event.preventDefault();
    await post('set', {input: name, value: inputValue(field.value, form.holdsText)});
    form.shownText = field.value;
  }}, make('label', {}, make('span', {}, name), field), make('button', {}, 'Set'));
  return form;
}

function drawInput([name, value]) {
  const form = cached(panelRows, `input ${name}`, () => makeInputForm(name));
  const field = form.querySelector('input');
  form.holdsText = typeof value === 'string';
  const isBeingEdited = field.value !== (form.shownText ?? '');
  if (!isBeingEdited) {
    form.shownText = value === null ? '' : asText(value);
    field.value = form.shownText;
  }
  return form;
}

function drawFeed([name, feed]) {
  const details = [
    feed.state !== 'ok' && feed.state,
    countWithNoun(feed.records ?? 0, 'record'),
    feed.nextAt && `next ${relativeTime(feed.nextAt)}`,
  ];
  const error = feed.state === 'failing' ? feed.lastError : null;
  const onPoll = () => post('fetch', {feed: name});
  return drawRow({key: `feed ${name}`, name, state: feed.state, details, error, onPoll});
}

function drawSink([name, sink]) {
  const progress = sink.lag ? `${sink.lag} behind` : 'up to date';
  const details = [sink.type, 'clients' in sink ? countWithNoun(sink.clients, 'client') : progress];
  return drawRow({key: `sink ${name}`, name, state: sink.error ? 'failing' : 'ok', details, error: sink.error});
}

function drawPanels(status) {
  const inputs = Object.entries(status.inputs ?? {});
  $('input-panel').hidden = inputs.length === 0;
  setChildren($('inputs'), inputs.map(drawInput));

  const feeds = Object.entries(status.feeds ?? {});
  // If not all fit, those with a problem come first.
  if (feeds.length > maxFeedsShown) feeds.sort(([, a], [, b]) => (a.state === 'ok') - (b.state === 'ok'));
  setChildren($('feeds'), feeds.slice(0, maxFeedsShown).map(drawFeed));
  $('more-feeds').hidden = feeds.length <= maxFeedsShown;
  setText($('more-feeds'), `and ${feeds.length - maxFeedsShown} more`);

  setChildren($('sinks'), Object.entries(status.sinks).map(drawSink));
}
