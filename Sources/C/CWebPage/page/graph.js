// The graph of inputs, feeds, streams and sinks.

const maxGraphNodes = 150;
const boxWidth = 148;
const boxHeight = 38;
const rowHeight = 48;

const shortened = (text, length) => text.length > length ? `${text.slice(0, length - 1)}…` : text;

// Returns all nodes, each with the nodes that it reads as `sources`. Sinks come last.
function linkNodes(named, sinks) {
  const byName = new Map(named.map(node => [node.name, {...node}]));
  // A name that is read but not listed is a built-in stream, or a feed that is skipped.
  const unlisted = name => ({name, type: ['errors', 'health'].includes(name) ? 'built-in' : 'skipped', sources: []});
  const find = name => cached(byName, name, () => unlisted(name));
  const sinkNodes = Object.entries(sinks).map(([name, {type, from}]) =>
    ({name, type: 'sink', does: `${type} sink`, from}));
  for (const node of [...byName.values(), ...sinkNodes]) node.sources = (node.from ?? []).map(find);
  return [...byName.values(), ...sinkNodes];
}

// A node stands one column to the right of its furthest source.
function columnOf(node) {
  if (node.column === undefined) node.column = Math.max(0, ...node.sources.map(source => columnOf(source) + 1));
  return node.column;
}

// Gives each node its x and y, and returns the width of a column. A node stands as near as it can to its sources.
function layOut(nodes) {
  const lastColumn = Math.max(0, ...nodes.filter(node => node.type !== 'sink').map(columnOf)) + 1;
  for (const node of nodes) if (node.type === 'sink') node.column = lastColumn;
  const columnWidth = Math.min(Math.max(($('flow').clientWidth - 40 - boxWidth) / lastColumn, 190), 340);
  const preferredRow = ({sources}) => sources.reduce((sum, {row}) => sum + row, 0) / Math.max(sources.length, 1);
  for (let column = 0; column <= lastColumn; column++) {
    let firstFreeRow = 0;
    const inColumn = nodes.filter(node => node.column === column).sort((a, b) => preferredRow(a) - preferredRow(b));
    for (const node of inColumn) {
      node.row = Math.max(firstFreeRow, preferredRow(node));
      node.x = column * columnWidth + 1;
      node.y = node.row * rowHeight + 1;
      firstFreeRow = node.row + 1;
    }
  }
  return columnWidth;
}

// An edge runs straight from its source, and curves in the gap before its target.
function makeEdge(source, target, gap) {
  const drop = target.y - source.y;
  const line = `M${source.x + boxWidth} ${source.y + boxHeight / 2}H${target.x - gap}`;
  return make('path', {d: `${line}c${gap / 2} 0 ${gap / 2} ${drop} ${gap} ${drop}`});
}

function makeBox({name, type, does, x, y}, failingFeeds) {
  const isFailing = type === 'feed' && failingFeeds.includes(name);
  return make('g', {class: isFailing ? 'failing' : type, transform: `translate(${x} ${y})`},
    make('title', {}, `${name}: ${does || type}`),
    make('rect', {width: boxWidth, height: boxHeight, rx: 8}),
    make('text', {x: 10, y: 16}, shortened(name, 18)),
    make('text', {x: 10, y: 30, class: 'faint'}, shortened(does || type, 24)));
}

function drawGraph(named, sinks, failingFeeds) {
  if (named.length > maxGraphNodes) {
    setText($('graph'), `${named.length} names are too many to draw.`);
    return;
  }
  const nodes = linkNodes(named, sinks);
  const gap = layOut(nodes) - boxWidth;
  const edges = nodes.flatMap(node => node.sources.map(source => makeEdge(source, node, gap)));
  const boxes = nodes.map(node => makeBox(node, failingFeeds));
  const extent = axis => Math.max(...nodes.map(node => node[axis])) + 2;
  const size = {width: extent('x') + boxWidth, height: extent('y') + boxHeight};
  $('graph').replaceChildren(make('svg', {...size, role: 'img', 'aria-label': 'What reads what'}, ...edges, ...boxes));
}

$('flow').open = matchMedia('(min-width: 801px)').matches;
