// Which view is shown. The address says so, as `#/VIEW` or `#/VIEW/NAME`, so links and the Back button work.

function drawReader() {
  drawInputs();
  drawRecords();
}

// For each view: its section, the tab that it belongs to, and what draws it from the latest status.
const views = new Map([
  ['records', {section: 'records-view', tab: 'records', draw: drawReader}],
  ['records-of', {section: 'records-view', tab: 'records', draw: drawReader}],
  ['flow', {section: 'flow-view', tab: 'flow', draw: drawGraph}],
  ['feeds', {section: 'feeds-view', tab: 'feeds', draw: drawFeeds}],
  ['feed', {section: 'feed-view', tab: 'feeds', draw: drawFeed}],
  ['sinks', {section: 'sinks-view', tab: 'sinks', draw: drawSinks}],
  ['sink', {section: 'sink-view', tab: 'sinks', draw: drawSink}],
]);
let route = readRoute();

function addressOf(view, name) {
  return name ? `#/${view}/${encodeURIComponent(name)}` : `#/${view}`;
}

function readRoute() {
  const [, view, name = ''] = location.hash.split('/');
  // Unlike decodeURIComponent, this does not throw on a broken address.
  const decoded = new URLSearchParams(`name=${name}`).get('name');
  return views.has(view) ? {view, name: decoded || null} : {view: 'records', name: null};
}

function drawView() {
  const countFaults = states => String(states.filter(hasFault).length || '');
  showText($('feed-faults'), countFaults(Object.values(latest.status.feeds).map(feed => feed.state)));
  showText($('sink-faults'), countFaults(Object.values(latest.status.sinks).map(sinkState)));
  views.get(route.view).draw();
}

const focusHeading = () => $(views.get(route.view).section).querySelector('h2').focus({preventScroll: true});

function openView() {
  route = readRoute();
  const {section, tab} = views.get(route.view);
  for (const each of $('app').children) each.hidden = each.id !== section;
  for (const link of $('tabs').children) link.setAttribute('aria-current', link.hash === addressOf(tab));
  document.title = `${route.name ?? tab} · scheduler`;
  if (section === 'records-view') restartList();
  drawView();
}

addEventListener('hashchange', () => {
  if (!latest.status) return;
  postError = null;
  scrollTo(0, 0);
  openView();
  // A screen reader then announces the new view. Someone who types a search keeps the field.
  if (document.activeElement !== $('search')) focusHeading();
});
addEventListener('resize', () => latest.status && route.view === 'flow' && drawGraph());
$('skip').addEventListener('click', focusHeading);
