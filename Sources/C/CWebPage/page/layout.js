// Where the nodes of the graph stand.
//
// The nodes stand in columns. An edge that passes a column gets a thin place of its own in it, called a waypoint, and
// edges bend only between columns. So no edge crosses a node.

const boxWidth = 172;
const boxHeight = 58;
const rowGap = 14;

const heightOf = node => node.isWaypoint ? 0 : boxHeight;
const mean = values => values.reduce((sum, value) => sum + value, 0) / values.length;

// A node stands one column to the right of its furthest source.
function columnOf(node) {
  if (node.column === undefined) node.column = Math.max(0, ...node.sources.map(source => columnOf(source) + 1));
  return node.column;
}

// Returns the columns. Each node's `sources` are then all in the column before its own.
function intoColumns(nodes) {
  const lastColumn = Math.max(0, ...nodes.filter(node => node.type !== 'sink').map(columnOf)) + 1;
  const columns = Array.from({length: lastColumn + 1}, () => []);
  // All edges from one node share their waypoints.
  function waypointOf(source, column) {
    if (source.column === column) return source;
    if (!source.waypoint) {
      source.waypoint = {isWaypoint: true, column: source.column + 1, sources: [source]};
      columns[source.column + 1].push(source.waypoint);
    }
    return waypointOf(source.waypoint, column);
  }
  for (const node of nodes) {
    if (node.type === 'sink') node.column = lastColumn;
    columns[node.column].push(node);
  }
  for (const node of nodes) node.sources = node.sources.map(source => waypointOf(source, node.column - 1));
  return columns;
}

// Sets `y`, the middle of each node, as near to its neighbours as the others in the column allow.
function placeColumn(column, neighboursOf) {
  for (const node of column) {
    const neighbours = neighboursOf(node);
    node.wantedY = neighbours.length > 0 ? mean(neighbours.map(({y}) => y)) : node.y ?? 0;
  }
  column.sort((a, b) => a.wantedY - b.wantedY);
  let firstFreeY = 0;
  for (const node of column) {
    node.y = Math.max(firstFreeY + heightOf(node) / 2, node.wantedY);
    firstFreeY = node.y + heightOf(node) / 2 + rowGap;
  }
}

// Gives each node its x and y, and returns the nodes together with their waypoints.
function layOut(nodes, availableWidth) {
  const columns = intoColumns(nodes);
  const placeForwards = () => columns.forEach(column => placeColumn(column, node => node.sources));
  placeForwards();
  // Order each column by the nodes that read it, so that fewer edges cross each other.
  for (let index = columns.length - 2; index >= 0; index--) {
    placeColumn(columns[index], node => columns[index + 1].filter(reader => reader.sources.includes(node)));
  }
  placeColumn(columns[0].map(node => Object.assign(node, {y: 0})), () => []);
  placeForwards();
  const columnWidth = Math.min(Math.max((availableWidth - boxWidth) / (columns.length - 1), boxWidth + 48), 380);
  for (const node of columns.flat()) node.x = node.column * columnWidth;
  return columns.flat();
}
