// The list of feeds, and the view of one feed.

const maxFeedsShown = 100;
const maxFailingShown = 50;

const hasFault = state => !['ok', 'paused'].includes(state);

function drawFeedRow([name, feed]) {
  const next = feed.nextAt && `next ${relativeTime(feed.nextAt)}`;
  const details = [feed.plugin, countWithNoun(feed.records, 'record'), next];
  const error = feed.state === 'failing' ? feed.lastError : null;
  return drawRow({view: 'feed', name, state: feed.state, details, error, onPoll: () => post('fetch', {feed: name})});
}

function drawFeeds() {
  const wanted = $('feed-search').value.trim().toLowerCase();
  const feeds = Object.entries(latest.status.feeds).filter(([name]) => name.toLowerCase().includes(wanted));
  // If not all fit, those with a fault come first.
  if (feeds.length > maxFeedsShown) feeds.sort(([, a], [, b]) => hasFault(b.state) - hasFault(a.state));
  setChildren($('feeds'), feeds.slice(0, maxFeedsShown).map(drawFeedRow));
  $('feeds').hidden = feeds.length === 0;
  const more = feeds.length - maxFeedsShown;
  showText($('more-feeds'), feeds.length === 0 ? 'No feed.' : more > 0 && `and ${more.toLocaleString()} more`);
}

function makePolls(polls) {
  const numberCell = text => make('td', {class: 'number'}, text);
  const rows = [...polls].reverse().flatMap(poll => [
    make('tr', {},
      make('td', {}, makeTime(poll.at)),
      make('td', {}, make('span', {class: `state ${poll.outcome === 'failed' ? 'failing' : 'ok'}`}, poll.outcome)),
      ...[poll.pages, poll.items, poll.records].map(count => numberCell(count.toLocaleString())),
      numberCell(poll.seconds.toFixed(2))),
    poll.error && make('tr', {class: 'reason'}, make('td', {colspan: 6, class: 'fault'}, poll.error)),
  ]);
  const headings = ['When', 'Outcome', 'Pages', 'Items', 'Records', 'Seconds']
    .map((heading, index) => make('th', {scope: 'col', class: index > 1 ? 'number' : ''}, heading));
  const table = make('table', {}, make('thead', {}, make('tr', {}, ...headings)), make('tbody', {}, ...rows));
  return makePanel('Last polls', polls.length > 0 ? table : make('p', {class: 'faint'}, 'It has not been polled yet.'));
}

function makeFailingValues(failing) {
  const more = failing.length - maxFailingShown;
  return makePanel('Failing values',
    make('ul', {class: 'rows'}, ...failing.slice(0, maxFailingShown).map(({each, error}) =>
      make('li', {}, make('b', {}, shortened(asText(each), 200)), make('p', {class: 'fault'}, error)))),
    more > 0 && make('p', {class: 'faint'}, `and ${more.toLocaleString()} more`));
}

function makeBudget([name, {rate, quota, used, left}]) {
  const limits = joined([quota && `quota ${quota}`, rate && `rate ${rate}`, quota && `${left.toLocaleString()} left`]);
  return make('div', {class: 'budget'},
    make('p', {}, make('b', {}, name), ' ', make('span', {class: 'faint'}, limits)),
    quota && make('progress', {max: used + left, value: used, 'aria-label': `Used of the quota of ${name}`}));
}

function drawFeedDetails(feed, details, budgets) {
  $('feed-details').replaceChildren(...[
    makeFigures({
      'State': makeState(feed.state), 'Plugin': feed.plugin, 'Next poll': feed.nextAt && makeTime(feed.nextAt),
      'Polls': feed.polls, 'Failures': feed.failures, 'Records': feed.records, 'Values': feed.each,
    }),
    makeFault(feed.state === 'failing' && details.failing.length === 0 && feed.lastError),
    details.failing.length > 0 && makeFailingValues(details.failing),
    budgets.length > 0 && makePanel('Budgets', ...budgets.map(makeBudget)),
    makePolls(details.polls),
  ].filter(Boolean));
}

async function drawFeed() {
  const name = route.name;
  setText($('feed-name'), name);
  $('feed-records').href = addressOf('records-of', name);
  try {
    const details = await getJSON('status', {feed: name});
    if (route.name !== name) return;
    const feed = {...latest.status.feeds[name], perHour: null};
    const budgets = Object.entries(latest.status.budgets).filter(([key]) => details.budgets.includes(key));
    drawPauseButton('feed-pause', feed.state);
    drawIfChanged(drawFeedDetails, feed, details, budgets);
  } catch (error) {
    lastDrawn.delete(drawFeedDetails);
    $('feed-details').replaceChildren(makeFault(error.message));
  }
}

$('feed-search').addEventListener('input', drawFeeds);
$('feed-fetch').addEventListener('click', () => post('fetch', {feed: route.name}));
onPauseButton('feed-pause', 'feed');
