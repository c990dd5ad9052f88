// Requests to the sink, and the token that they carry.

// The last replies to /status and /graph. Both are null until the first has come.
const latest = {status: null, graph: null};
// Why the last button or input failed, or null.
let postError = null;

// Take the token out of the address at once, and keep it for this tab only.
const givenToken = new URLSearchParams(location.search).get('token');
if (givenToken) {
  sessionStorage.token = givenToken;
  history.replaceState(null, '', location.pathname + location.hash);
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

// Parameters that are null or empty are left out.
async function getJSON(path, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => (value ?? '') !== ''));
  const reply = await request(`${path}?${query}`);
  return parseJSON(await reply.text());
}

// Returns the reply, or null if the request failed. The reason is then shown.
async function post(path, body) {
  let reply = null;
  try {
    reply = await (await request(path, {method: 'POST', body: JSON.stringify(body)})).json();
    postError = null;
  } catch (error) {
    postError = error.message;
  }
  await refresh().catch(() => showText($('notice'), postError));
  return reply;
}

// Up to `last` stored records, oldest first. One request reads only a part of a long journal, so this may make several.
async function readHistory(parameters, isStillWanted) {
  let records = [];
  let before = parameters.before;
  do {
    const reply = await getJSON('history', {...parameters, before, last: parameters.last - records.length});
    records = [...reply.records, ...records];
    before = reply.before;
  } while (before !== null && records.length < parameters.last && isStillWanted());
  return records;
}
