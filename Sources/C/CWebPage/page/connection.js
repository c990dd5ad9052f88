// Keeps the page up to date, with the status and the stream of new records. This script starts the page.

const statusInterval = 2000;
// The seq after which new records are to come. It is null until the page has started.
let lastSeq = null;
// The seq of the newest record when the charts were last drawn.
let chartedSeq = null;
// Replies can overtake each other, so each request for the status has a number.
let refreshesStarted = 0;
let newestRefreshShown = 0;

// Gets the status, and redraws all that depends on it.
async function refresh() {
  const number = ++refreshesStarted;
  const [status, graph] = await Promise.all([getJSON('status'), getJSON('graph')]);
  if (number < newestRefreshShown) return;
  newestRefreshShown = number;
  Object.assign(latest, {status, graph});
  $('app').hidden = false;
  showText($('notice'), status.paused ? `Polling is paused: ${status.paused}` : postError);
  if (lastSeq === null) startAt(status.head);
  else drawView();
}

// Also for a state that has been restored or removed: the records on the page may then no longer exist.
function startAt(head) {
  lastSeq = head;
  counted.clear();
  countedFrom = Infinity;
  forgetMarksAfter(head);
  openView();
}

function showConnection(text, state) {
  setText($('link'), text);
  $('link').className = `state ${state}`;
}

// Reads records until the connection ends. It avoids EventSource, which could send the token only in the address.
async function followEvents() {
  await refresh();
  if (lastSeq > latest.status.head) startAt(latest.status.head);
  const reader = (await request(`events?after=${lastSeq}`)).body.pipeThrough(new TextDecoderStream()).getReader();
  showConnection('live', 'ok');
  if (list?.error) loadOlder();
  try {
    let unfinishedLine = '';
    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
      const lines = piece.value.split('\n');
      lines[0] = unfinishedLine + lines[0];
      unfinishedLine = lines.pop();
      for (const line of lines) {
        if (line === 'event: reset') startAt(0);
        if (!line.startsWith('data: {"seq"')) continue;
        const record = parseJSON(line.slice('data: '.length));
        lastSeq = record.seq;
        addRecord(record);
      }
    }
  } finally {
    await reader.cancel();
  }
}

async function stayConnected() {
  await followEvents().catch(() => {});
  showConnection($('login').hidden ? 'reconnecting' : 'locked', 'failing');
  setTimeout(stayConnected, 1000);
}

// The status of very many feeds takes a while to make, so it is then asked for less often.
async function keepRefreshing() {
  const start = performance.now();
  if (!document.hidden && $('login').hidden) await refresh().catch(() => {});
  if (list && !document.hidden && chartedSeq !== lastSeq) {
    chartedSeq = lastSeq;
    await drawStreamCharts();
  }
  setTimeout(keepRefreshing, Math.max(statusInterval, 10 * (performance.now() - start)));
}

$('login').addEventListener('submit', async event => {
  event.preventDefault();
  sessionStorage.token = $('token').value;
  await refresh().catch(() => showText($('notice'), 'That is not the token.'));
});
setTimeout(keepRefreshing, statusInterval);
stayConnected();
