// The list of records: a window on the journal, newest first. New records join at the top, and older ones are read
// when the reader comes near the end.

const recordsAtOnce = 50;
// Beyond these lengths, the end of the list that is further from the reader is dropped.
const maxWhileFollowing = 200;
const maxWhileScrolling = 1000;
const maxCharted = 1000;

let list = null;
let isDrawScheduled = false;
let searchTimer = null;
const streamButtons = new Map();

const sinkStreams = () => latest.status.sinks[latest.graph.sink].from;
const chosenStreams = () => list.stream ? [list.stream] : sinkStreams();

// Starts the list anew, at the newest records that fit the address, the search and the buttons.
function restartList() {
  list = {
    stream: route.view === 'records' ? route.name : null,
    feed: route.view === 'records-of' ? route.name : null,
    words: $('search').value.toLowerCase().split(/\s+/).filter(Boolean),
    onlyUnread: isPressed('only-unread'),
    showsEarlierAnswers: false,
    // Newest first. Each has a record and, once it has been shown, its card.
    entries: [],
    // The seq before which older records are to be read: undefined at first, and null at the journal's start.
    before: undefined,
    isLoading: false,
    error: null,
    // Records that have come but are not in the list, so that it does not move under the reader.
    waiting: 0,
    lacksNewest: false,
  };
  setText($('records-title'), list.stream ?? (list.feed ? `Records of ${list.feed}` : 'All records'));
  drawRecords();
  drawStreamCharts();
  return loadOlder();
}

function historyQuery() {
  return {
    from: list.stream,
    search: list.words.join(' '),
    filter: list.feed && `.feed == ${JSON.stringify(list.feed)}`,
  };
}

async function loadOlder() {
  const current = list;
  if (current.isLoading || current.before === null) return;
  current.isLoading = true;
  current.error = null;
  try {
    const query = historyQuery();
    const after = current.onlyUnread ? lastSeqBeforeUnread(chosenStreams()) : null;
    const reply = await getJSON('history', {...query, after, before: current.before, last: recordsAtOnce});
    if (current !== list) return;
    reply.records.forEach(countRecord);
    if (!query.from && !query.search && !query.filter) countedFrom = Math.min(countedFrom, reply.before ?? 0);
    insert(reply.records.filter(record => !current.onlyUnread || !isRead(record)));
    current.before = reply.before;
    if (current.entries.length > maxWhileScrolling) {
      current.entries = current.entries.slice(-maxWhileScrolling);
      current.lacksNewest = true;
    }
  } catch (error) {
    current.error = error.message;
  }
  current.isLoading = false;
  drawRecords();
  loadIfNearEnd();
}

function loadIfNearEnd() {
  const isNearEnd = $('older').getBoundingClientRect().top < 2 * innerHeight;
  if (list && !$('records-view').hidden && !$('older').hidden && !list.error && isNearEnd) loadOlder();
}

// A record can come both live and from the history.
function insert(records) {
  const known = new Set(list.entries.map(({record}) => record.seq));
  list.entries.push(...records.filter(({seq}) => !known.has(seq)).map(record => ({record})));
  list.entries.sort((a, b) => b.record.seq - a.record.seq);
}

function fitsList(record) {
  if (list.stream && record.stream !== list.stream || list.feed && record.feed !== list.feed) return false;
  if (list.words.length === 0) return true;
  const text = [record.title, record.summary, JSON.stringify(record.data)].join('\n').toLowerCase();
  return list.words.every(word => text.includes(word));
}

// Takes a record that has just been made.
function addRecord(record) {
  countRecord(record);
  if (list && fitsList(record)) {
    const isReading = isPressed('hold') || scrollY > innerHeight / 2 || list.waiting > 0 || list.lacksNewest;
    if (isReading) list.waiting += 1;
    else insert([record]);
    if (!isReading && list.entries.length > maxWhileFollowing) {
      list.entries.length = maxWhileFollowing;
      list.before = list.entries.at(-1).record.seq;
    }
  }
  if (!isDrawScheduled) setTimeout(drawRecords, 50);
  isDrawScheduled = true;
}

function drawRecords() {
  isDrawScheduled = false;
  if (!list) return;
  const hidesAnswers = !list.showsEarlierAnswers && list.words.length === 0;
  const shown = list.entries.filter(({record}) => !hidesAnswers || !answersEarlierValue(record));
  const versions = new Map();
  for (const entry of [...shown].reverse()) {
    if (!entry.card) entry.card = makeCard(entry.record);
    showChangeSince(versions.get(itemKey(entry.record)), entry.card);
    versions.set(itemKey(entry.record), entry.record);
  }
  setChildren($('records'), shown.map(entry => entry.card));
  // In a stream of answers, all that is older than a hidden one would be hidden too.
  const endsHere = shown.length < list.entries.length && list.stream && inputsAnsweredBy(list.stream).length > 0;
  $('older').hidden = list.before === null || Boolean(endsHere);
  $('earlier-answers').hidden = shown.length === list.entries.length;
  const newer = list.waiting > 0 ? countWithNoun(list.waiting, 'new record') : list.lacksNewest && 'Back to the newest';
  showText($('newer'), newer);
  setText($('empty'), list.error ?? (shown.length > 0 ? '' : emptyListText()));
  drawMarks();
}

function emptyListText() {
  if (!$('older').hidden) return 'Reading the journal…';
  if (list.words.length > 0) return 'No record has all these words.';
  if (list.entries.length > 0) return 'No results for the current value.';
  return list.onlyUnread ? 'All is read.' : 'No records yet. They appear here as they are made.';
}

// Draws the unread marks, and the buttons of the streams with their unread counts.
function drawMarks() {
  if (!list) return;
  for (const card of $('records').children) {
    card.classList.toggle('read', isRead(card.record));
    card.firstChild.setAttribute('aria-pressed', !isRead(card.record));
  }
  const unread = unreadCounter();
  setChildren($('streams'), [null, ...sinkStreams()].map(name => {
    const link = cached(streamButtons, name, () =>
      make('a', {href: addressOf('records', name)}, make('span', {}, name ?? 'All'), make('span', {class: 'count'})));
    link.setAttribute('aria-current', name === list.stream && !list.feed);
    showText(link.lastChild, unread(name ? [name] : sinkStreams()));
    return link;
  }));
}

async function drawStreamCharts() {
  const current = list;
  $('charts').hidden = !isPressed('show-charts');
  if ($('charts').hidden || current.isCharting) return;
  current.isCharting = true;
  const charts = await readHistory({...historyQuery(), last: maxCharted}, () => current === list)
    .then(makeCharts, error => [error.message]);
  current.isCharting = false;
  if (current !== list) return;
  $('charts').replaceChildren(...charts.length > 0 ? charts : ['No number in these records has changed yet.']);
}

function showNewest() {
  scrollTo(0, 0);
  return restartList();
}

$('search').addEventListener('input', () => {
  clearTimeout(searchTimer);
  searchTimer = setTimeout(() => {
    if ($('records-view').hidden) location.hash = addressOf('records');
    else showNewest();
  }, 150);
});
onToggle('only-unread', showNewest);
onToggle('show-charts', drawStreamCharts);
onToggle('hold', () => !isPressed('hold') && list.waiting > 0 && showNewest());
$('newer').addEventListener('click', () => showNewest().then(() => $('records').firstChild?.focus()));
$('older').addEventListener('click', loadOlder);
$('earlier-answers').addEventListener('click', () => {
  list.showsEarlierAnswers = true;
  drawRecords();
});
$('read-all').addEventListener('click', () => {
  // A search or a feed shows only a part of its streams, so then only the listed records are marked.
  if (list.feed || list.words.length > 0) for (const {record} of list.entries) markRead(record, true);
  else markStreamsRead(chosenStreams(), list.entries[0]?.record.seq ?? lastSeq);
});
addEventListener('scroll', loadIfNearEnd, {passive: true});
