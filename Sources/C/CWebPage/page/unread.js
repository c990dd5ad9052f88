// Which records have been read. The marks are kept in this browser, and the sink knows nothing of them.

const marksKey = `read ${location.pathname}`;
const maxSingleMarks = 10000;
const maxCounted = 5000;
// `through` has for each stream the seq up to which all is read. `single` has, by seq, the marks that differ from that.
let marks = loadMarks();
// By seq, the stream of each record that the unread counts cover.
const counted = new Map();
// The counts cover every record from this seq on.
let countedFrom = Infinity;

function loadMarks() {
  const stored = JSON.parse(localStorage.getItem(marksKey) ?? '{}');
  return {through: new Map(stored.through), single: new Map(stored.single)};
}

function saveMarks() {
  const single = [...marks.single].slice(-maxSingleMarks);
  localStorage.setItem(marksKey, JSON.stringify({through: [...marks.through], single}));
  drawMarks();
}

const readThrough = stream => marks.through.get(stream) ?? 0;
const isRead = ({seq, stream}) => marks.single.get(seq)?.isRead ?? seq <= readThrough(stream);

function markRead(record, read) {
  if (isRead(record) === read) return;
  marks.single.set(record.seq, {stream: record.stream, isRead: read});
  saveMarks();
}

const toggleRead = record => markRead(record, !isRead(record));

function markStreamsRead(streams, throughSeq) {
  for (const stream of streams) marks.through.set(stream, throughSeq);
  for (const [seq, {stream}] of marks.single) {
    if (seq <= throughSeq && streams.includes(stream)) marks.single.delete(seq);
  }
  saveMarks();
}

// A restored or new state uses the seqs after `head` again, so marks for them belong to other records.
function forgetMarksAfter(head) {
  if (![...marks.through.values(), ...marks.single.keys()].some(seq => seq > head)) return;
  marks = {through: new Map(), single: new Map()};
  saveMarks();
}

// The seq after which all unread records of these streams stand.
function lastSeqBeforeUnread(streams) {
  const unread = [...marks.single].filter(([, mark]) => !mark.isRead && streams.includes(mark.stream));
  return [...streams.map(readThrough), ...unread.map(([seq]) => seq - 1)].reduce((a, b) => Math.min(a, b), Infinity);
}

function countRecord({seq, stream}) {
  counted.set(seq, stream);
  if (counted.size <= 2 * maxCounted) return;
  countedFrom = [...counted.keys()].sort((a, b) => b - a)[maxCounted];
  for (const old of counted.keys()) if (old < countedFrom) counted.delete(old);
}

// A function that gives a text such as "12", "50+" or "" for some streams. A plus says that older ones are not counted.
function unreadCounter() {
  const counts = new Map();
  for (const [seq, stream] of counted) if (!isRead({seq, stream})) counts.set(stream, (counts.get(stream) ?? 0) + 1);
  return streams => {
    const count = streams.reduce((sum, stream) => sum + (counts.get(stream) ?? 0), 0);
    const isPartial = streams.some(stream => readThrough(stream) + 1 < countedFrom);
    return count === 0 ? '' : `${count}${isPartial ? '+' : ''}`;
  };
}

// Another tab has changed the marks.
addEventListener('storage', () => {
  marks = loadMarks();
  drawMarks();
});
