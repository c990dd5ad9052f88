// Requests to the sink: the token, the status and the stream of records. This script starts the page.

// The seq of the newest record that has been received.
let lastSeq = null;
// Why the last `set` or `fetch` failed, or null.
let postError = null;
// For each drawing function, the arguments of its last call as JSON.
const lastDrawn = new Map();

// Take the token out of the address at once, and keep it for this tab only.
const givenToken = new URLSearchParams(location.search).get('token');
if (givenToken) {
  sessionStorage.token = givenToken;
  history.replaceState(null, '', location.pathname);
}

// Throws the sink's message if it refuses, and shows the login form if it wants a token.
async function request(path, options = {}) {
  const headers = {'Content-Type': 'application/json'};
  if (sessionStorage.token) headers.Authorization = `Bearer ${sessionStorage.token}`;
  const reply = await fetch(path, {...options, headers});
  $('login').hidden = reply.status !== 401;
  if (reply.status === 401) $('app').hidden = true;
  if (!reply.ok) throw new Error((await reply.json()).error);
  return reply;
}

async function getJSON(path) {
  const reply = await request(path);
  return parseJSON(await reply.text());
}

async function post(path, body) {
  const reply = request(path, {method: 'POST', body: JSON.stringify(body)});
  postError = await reply.then(() => null, error => error.message);
  await refresh().catch(() => showNotice(postError));
}

function showNotice(text) {
  $('notice').hidden = !text;
  setText($('notice'), text ?? '');
}

function showConnection(text, state) {
  setText($('link'), text);
  $('link').className = `state ${state}`;
}

function drawIfChanged(draw, ...values) {
  const text = JSON.stringify(values);
  if (lastDrawn.get(draw) !== text) draw(...values);
  lastDrawn.set(draw, text);
}

// Redraws all that depends on the status. Returns the journal's newest seq, and the streams that the sink reads.
async function refresh() {
  const [status, graph] = await Promise.all([getJSON('status'), getJSON('graph')]);
  const streams = status.sinks[graph.sink].from;
  const sinks = Object.fromEntries(Object.entries(status.sinks).map(([name, {type, from}]) => [name, {type, from}]));
  const failingFeeds = Object.keys(status.feeds ?? {}).filter(name => status.feeds[name].state === 'failing');
  $('app').hidden = false;
  showNotice(status.paused ? `Polling is paused: ${status.paused}` : postError);
  drawPanels(status);
  drawIfChanged(drawStreamButtons, streams);
  drawIfChanged(drawGraph, graph.nodes, sinks, failingFeeds);
  return {head: status.head, streams};
}

// The state has been restored or removed, so the records on the page may no longer exist.
function startOver() {
  lastSeq = null;
  clearRecords();
}

// Reads records until the connection ends. It avoids EventSource, which could send the token only in the address.
async function followEvents() {
  const {head, streams} = await refresh();
  if (lastSeq > head) startOver();
  const start = lastSeq === null ? `last=${Math.ceil(maxShown / Math.max(streams.length, 1))}` : `after=${lastSeq}`;
  const reader = (await request(`events?${start}`)).body.pipeThrough(new TextDecoderStream()).getReader();
  showConnection('live', 'ok');
  try {
    let unfinishedLine = '';
    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
      const lines = piece.value.split('\n');
      lines[0] = unfinishedLine + lines[0];
      unfinishedLine = lines.pop();
      for (const line of lines) {
        if (line.startsWith('data: {"seq"')) lastSeq = addRecord(line.slice('data: '.length));
        if (line === 'event: reset') startOver();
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

$('login').addEventListener('submit', async event => {
  event.preventDefault();
  sessionStorage.token = $('token').value;
  await refresh().catch(() => showNotice('That is not the token.'));
});
setInterval(() => {
  if (!document.hidden && $('login').hidden) refresh().catch(() => {});
}, 2000);
stayConnected();
