// The card of one record. It opens into the record's parts, its charts and its JSON.

const partsAtOnce = 50;
const maxVersions = 300;

const isRecord = value => isMapping(value) && typeof value.feed === 'string' && typeof value.id === 'string';

// The records within a batch, a snapshot or a combined record, as [label, value].
function partsOf({kind, data}) {
  if (kind === 'combined' && isMapping(data)) return Object.entries(data);
  const hasItems = ['batch', 'snapshot'].includes(kind) && Array.isArray(data?.items);
  return hasItems ? data.items.map((item, index) => [String(index + 1), item]) : [];
}

function titleOf(record) {
  const parts = partsOf(record);
  if (record.title === null && record.kind === 'combined') return parts.map(([name]) => name).join(' + ');
  if (record.title === null && parts.length > 0) return countWithNoun(parts.length, 'record');
  return shortened(asText(record.title ?? (['error', 'health'].includes(record.kind) ? record.feed : record.id)), 500);
}

function makeTitle(record) {
  const url = httpURLOrNull(record.url);
  return url ? make('a', {href: url, target: '_blank', rel: 'noopener noreferrer'}, titleOf(record)) : titleOf(record);
}

// The summary, or else the first parts or the first values in `data`.
function makeDescription(record) {
  const parts = partsOf(record);
  if (record.summary && parts.length === 0) {
    return make('p', {class: 'summary', dir: 'auto'}, shortened(asText(record.summary), 5000));
  }
  const isNews = ([key, value]) => ![null, record[key], record.title].includes(value);
  const rows = parts.length > 0 ? parts : Object.entries(record.data ?? {}).filter(isNews);
  const brief = value => shortened(isRecord(value) ? titleOf(value) : asText(value), 300);
  return rows.length > 0 && make('dl', {class: 'values'},
    ...rows.slice(0, 4).flatMap(([key, value]) => [make('dt', {}, key), make('dd', {dir: 'auto'}, brief(value))]));
}

function makePart([label, part]) {
  if (!isRecord(part)) return make('li', {}, make('b', {}, label), make('p', {}, shortened(asText(part), 1000)));
  const inner = partsOf(part);
  const origin = [label !== part.feed && label, part.feed, part.change !== 'added' && part.change];
  return make('li', {},
    make('p', {class: 'faint'}, joined(origin)),
    make('h4', {dir: 'auto'}, makeTitle(part)),
    inner.length > 0 ? makeParts(inner) : makeDescription(part),
    Array.isArray(part.diff) && makeDifferences(part.diff));
}

function makeParts(parts) {
  const list = make('ul', {class: 'parts'});
  const more = make('button', {click: showMore}, 'More of them');
  function showMore() {
    list.append(...parts.slice(list.children.length, list.children.length + partsAtOnce).map(makePart));
    more.hidden = list.children.length === parts.length;
  }
  showMore();
  return make('div', {}, list, more);
}

// The stored records of the same item, up to and including this one.
function readVersions(record, card) {
  const filter = `.feed == ${JSON.stringify(record.feed)} and .each == ${JSON.stringify(record.each ?? null)}`;
  const query = {from: record.stream, id: record.id, filter, before: record.seq + 1, last: maxVersions};
  return readHistory(query, () => card.isConnected && card.querySelector('details').open);
}

// Shows what has changed since `earlier`, unless the card shows its change already.
function showChangeSince(earlier, card) {
  if (card.record.change !== 'changed' || !earlier || card.querySelector('.words > .differences')) return;
  card.querySelector('.words').append(makeDifferences(differences(earlier, card.record)));
}

async function fillDetails(card) {
  const record = card.record;
  const parts = partsOf(record);
  const charts = make('div', {class: 'charts'});
  const json = make('pre', {tabindex: 0, role: 'group', 'aria-label': 'The record as JSON'},
    JSON.stringify(record, null, 2));
  card.querySelector('.opened').replaceChildren(...parts.length > 0 ? [makeParts(parts)] : [], charts, json);
  try {
    const versions = await readVersions(record, card);
    showChangeSince(versions.at(-2), card);
    charts.append(...makeCharts(versions));
  } catch (error) {
    setText(charts, `Its earlier records cannot be read: ${error.message}`);
  }
}

function makeCard(record) {
  const image = httpURLOrNull(record.image);
  const origin = [record.feed !== record.stream && record.feed, record.each && asText(record.each), record.author];
  const badge = record.kind === 'alert' ? record.data?.alert?.state : record.change !== 'added' && record.change;
  const opened = event => {
    card.classList.toggle('open', event.target.open);
    if (!event.target.open) return;
    markRead(record, true);
    fillDetails(card);
  };
  const visited = event => event.target.closest('a') && markRead(record, true);
  const titleID = `title${record.seq}`;
  const card = make('article', {tabindex: -1, 'aria-labelledby': titleID, click: visited, auxclick: visited},
    make('button', {class: 'mark', 'aria-label': 'Unread', title: 'Unread', click: () => toggleRead(record)}),
    make('p', {class: 'meta faint'},
      make('b', {}, record.stream),
      badge && make('span', {class: 'badge'}, asText(badge)),
      make('span', {}, joined(origin)),
      makeTime(record.change === 'added' && record.publishedAt || record.fetchedAt)),
    make('div', {class: 'body'},
      make('div', {class: 'words'},
        make('h3', {id: titleID, dir: 'auto'}, makeTitle(record)),
        makeDescription(record),
        Array.isArray(record.diff) && makeDifferences(record.diff)),
      image && make('img', {loading: 'lazy', alt: '', error: event => event.target.remove(), src: image})),
    make('details', {toggle: opened},
      make('summary', {class: 'faint'}, joined([`#${record.seq}`, record.kind])),
      make('div', {class: 'opened stack'})));
  card.record = record;
  card.classList.toggle('error', record.kind === 'error');
  card.classList.toggle('removed', record.change === 'removed');
  showChangeSince(record.previous, card);
  return card;
}
