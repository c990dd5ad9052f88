// The cards of the records, with the search, the filter by stream and the Pause button.

const maxKept = 1000;
const maxShown = 200;
// Each entry has a record, its text for the search and, once it has been shown, its card. The oldest is first.
let received = [];
// While Pause is pressed, the entries that had been received by then.
let frozen = null;
let chosenStream = null;
let isDrawScheduled = false;

// Takes a record as JSON text, and returns its seq.
function addRecord(line) {
  const record = parseJSON(line);
  received.push({record, searchText: line.toLowerCase()});
  if (received.length > 2 * maxKept) received = received.slice(-maxKept);
  if (!isDrawScheduled) setTimeout(drawRecords, 50);
  isDrawScheduled = true;
  return record.seq;
}

function clearRecords() {
  received = [];
  drawRecords();
}

function drawRecords() {
  isDrawScheduled = false;
  const words = $('search').value.toLowerCase().split(/\s+/).filter(Boolean);
  const found = (frozen ?? received).filter(({record, searchText}) =>
    (chosenStream === null || record.stream === chosenStream) && words.every(word => searchText.includes(word)));
  const shown = found.slice(-maxShown).reverse();
  for (const entry of shown) if (!entry.card) entry.card = makeCard(entry.record);
  setChildren($('records'), shown.map(entry => entry.card));
  $('empty').hidden = found.length > 0;
  setText($('empty'),
    received.length ? 'No recent record matches.' : 'No records yet. They appear here as they are made.');
}

// A list of the first values in `data`, for a record without a summary.
function makeDataList(record) {
  const brief = value => value?.feed && value.kind ? value.title ?? asText(value.data) : asText(value);
  const entries = Array.isArray(record.data?.items)
    ? record.data.items.map((item, index) => [String(index + 1), item])
    : Object.entries(record.data ?? {}).filter(([key, value]) => ![null, record[key], record.title].includes(value));
  const rows = entries.slice(0, 5).flatMap(([key, value]) =>
    [make('dt', {}, key), make('dd', {}, brief(value).slice(0, 300))]);
  return rows.length > 0 && make('dl', {}, ...rows);
}

function makeCard(record) {
  const isReport = record.kind === 'error' || record.kind === 'health';
  const title = (record.title ?? (isReport ? record.feed : record.id)).slice(0, 500);
  const url = httpURLOrNull(record.url);
  const image = httpURLOrNull(record.image);
  const time = record.publishedAt ?? record.fetchedAt;
  const origin = [record.feed !== record.stream && record.feed, record.change !== 'added' && record.change];
  const heading = url ? make('a', {href: url, target: '_blank', rel: 'noopener noreferrer'}, title) : title;
  const description = record.summary && record.kind !== 'combined'
    ? make('p', {class: 'summary', dir: 'auto'}, record.summary.slice(0, 1000))
    : makeDataList(record);
  const json = make('pre', {});
  return make('article', {class: record.kind === 'error' ? 'error' : record.change === 'removed' ? 'removed' : ''},
    make('p', {class: 'meta faint'},
      make('b', {}, record.stream),
      make('span', {}, origin.filter(Boolean).join(' · ')),
      make('time', {datetime: time, title: new Date(time).toLocaleString()}, relativeTime(time))),
    make('div', {class: 'body'},
      make('div', {class: 'words'}, make('h3', {dir: 'auto'}, heading), description),
      image && make('img', {loading: 'lazy', alt: '', error: event => event.target.remove(), src: image})),
    make('details', {toggle: () => setText(json, JSON.stringify(record, null, 2))},
      make('summary', {class: 'faint'}, [`#${record.seq}`, record.kind, record.author].filter(Boolean).join(' · ')),
      json));
}

function drawStreamButtons(names) {
  if (!names.includes(chosenStream)) chosenStream = null;
  const makeButton = name => make('button', {'aria-pressed': name === chosenStream, click(event) {
    chosenStream = name;
    for (const button of $('streams').children) button.setAttribute('aria-pressed', button === event.target);
    drawRecords();
  }}, name ?? 'All');
  $('streams').replaceChildren(...[null, ...names].map(makeButton));
  drawRecords();
}

$('search').addEventListener('input', drawRecords);
$('hold').addEventListener('click', () => {
  frozen = frozen ? null : [...received];
  $('hold').setAttribute('aria-pressed', frozen !== null);
  drawRecords();
});
setInterval(() => {
  for (const time of document.querySelectorAll('time')) setText(time, relativeTime(time.dateTime));
}, 5000);
