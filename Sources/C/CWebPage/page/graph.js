// The graph of inputs, feeds, streams and sinks.

const maxGraphNodes = 200;
// More feeds than this that have the same readers are drawn as one node.
const maxSeparateFeeds = 8;

// For each drawn node, a function that updates its figures.
let boxUpdates = [];

// Returns all nodes, each with the nodes that it reads as `sources`. Sinks come last.
function linkNodes(named, sinks) {
  const byName = new Map(named.map(node => [node.name, {...node}]));
  // A name that is read but not listed is a built-in stream, or a feed that is skipped.
  const unlisted = name => ({name, type: ['errors', 'health'].includes(name) ? 'built-in' : 'skipped', sources: []});
  const find = name => cached(byName, name, () => unlisted(name));
  const sinkNodes = sinks.map(({name, type, from}) => ({name, type: 'sink', does: `${type} sink`, from}));
  for (const node of [...byName.values(), ...sinkNodes]) node.sources = (node.from ?? []).map(find);
  return [...byName.values(), ...sinkNodes];
}

function groupFeeds(nodes) {
  const readers = new Map();
  nodes.forEach((node, index) => node.sources.forEach(source => cached(readers, source, () => []).push(index)));
  const alike = new Map();
  for (const node of nodes.filter(({type, sources}) => type === 'feed' && sources.length === 0)) {
    cached(alike, String(readers.get(node)), () => []).push(node);
  }
  const groupOf = new Map();
  for (const feeds of [...alike.values()].filter(({length}) => length > maxSeparateFeeds)) {
    const members = feeds.map(({name}) => name);
    const name = countWithNoun(feeds.length, 'feed');
    const group = {name, type: 'feeds', does: `${members[0]}, …`, members, sources: []};
    for (const feed of feeds) groupOf.set(feed, group);
  }
  const grouped = some => [...new Set(some.map(node => groupOf.get(node) ?? node))];
  for (const node of nodes) node.sources = grouped(node.sources);
  return grouped(nodes);
}

// What a node shows of the status: its rate, what it holds, and whether it has a fault.
function figuresOf({name, type, members = [name]}) {
  const {feeds, streams, sinks, inputs} = latest.status;
  const sum = values => values.reduce((total, value) => total + (value ?? 0), 0);
  if (type === 'input') return {text: asText(inputs[name] ?? null)};
  if (type === 'sink') return {text: sinkProgress(sinks[name]), state: sinkState(sinks[name])};
  if (type === 'stream') {
    const {steps = [], perHour = 0} = streams?.[name] ?? {};
    const [holds, failing] = ['holds', 'failing'].map(key => sum(steps.map(step => step[key])));
    const parts = [rateText(perHour), holds && `holds ${holds.toLocaleString()}`, failing && `${failing} failing`];
    return {text: joined(parts), state: failing ? 'failing' : 'ok'};
  }
  const known = members.map(member => feeds[member]).filter(Boolean);
  if (known.length === 0) return {text: ''};
  const state = (known.find(feed => hasFault(feed.state)) ?? known[0]).state;
  return {text: joined([rateText(sum(known.map(feed => feed.perHour))), state !== 'ok' && state]), state};
}

function addressOfNode({name, type}) {
  if (['feed', 'sink'].includes(type)) return addressOf(type, name);
  return type === 'feeds' ? addressOf('feeds') : sinkStreams().includes(name) && addressOf('records', name);
}

function makeBox(node, reads) {
  const figures = make('text', {x: 11, y: 49, class: 'figures'});
  const address = addressOfNode(node);
  const box = make(address ? 'svg:a' : 'g',
    {...address ? {href: address} : {role: 'img'}, transform: `translate(${node.x} ${node.y - boxHeight / 2})`},
    make('title', {}, `${node.name}: ${node.does || node.type}`),
    make('rect', {width: boxWidth, height: boxHeight, rx: 9}),
    make('text', {x: 11, y: 19}, shortened(node.name, 19)),
    make('text', {x: 11, y: 34, class: 'faint'}, shortened(node.does || node.type, 26)),
    figures);
  boxUpdates.push(() => {
    const {text, state = ''} = figuresOf(node);
    setText(figures, shortened(text, 27));
    box.setAttribute('class', `node ${node.type} is-${state}`);
    box.setAttribute('aria-label', joined([node.name, node.does || node.type, text, reads && `reads ${reads}`]));
  });
  return box;
}

function makeEdge(source, target) {
  const start = source.x + boxWidth;
  const middle = (start + target.x) / 2;
  const curve = `M${start} ${source.y}C${middle} ${source.y} ${middle} ${target.y} ${target.x} ${target.y}`;
  return make('path', {d: target.isWaypoint ? `${curve}h${boxWidth}` : curve});
}

function drawGraphShape(named, sinks, availableWidth) {
  const nodes = groupFeeds(linkNodes(named, sinks));
  boxUpdates = [];
  if (nodes.length > maxGraphNodes) {
    setText($('graph'), `${nodes.length} names are too many to draw.`);
    return;
  }
  const reads = nodes.map(node => node.sources.map(({name}) => name).join(', '));
  const placed = layOut(nodes, availableWidth);
  const edges = placed.flatMap(node => node.sources.map(source => makeEdge(source, node)));
  const extent = axis => Math.max(...placed.map(node => node[axis])) + 8;
  const width = extent('x') + boxWidth;
  const height = extent('y') + boxHeight / 2;
  $('graph').replaceChildren(make('svg', {width, height, viewBox: `-4 -4 ${width} ${height}`},
    ...edges, ...nodes.map((node, index) => makeBox(node, reads[index]))));
}

function drawGraph() {
  const sinks = Object.entries(latest.status.sinks).map(([name, {type, from}]) => ({name, type, from}));
  drawIfChanged(drawGraphShape, latest.graph.nodes, sinks, $('graph').clientWidth - 44);
  for (const update of boxUpdates) update();
}
