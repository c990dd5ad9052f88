// Charts of the numbers in `data` over time: one for each number, with a line for each item.

const maxCharts = 8;
const lineColours = 6;
const chartWidth = 320;
const chartHeight = 130;
const plot = {left: 46, right: chartWidth - 8, top: 8, bottom: chartHeight - 22};

const itemKey = ({stream, feed, each, id}) => JSON.stringify([stream, feed, each, id]);

// Web pages and CSV give numbers as text, so those count too.
function asNumber(value) {
  const isNumeric = typeof value === 'number' || typeof value === 'string' && /^-?\d+(\.\d+)?$/.test(value);
  return isNumeric && Number.isFinite(Number(value)) ? Number(value) : null;
}

// By path, the lines of the items whose number has changed. `records` are oldest first.
function chartLines(records) {
  const byPath = new Map();
  for (const record of records.filter(({change, kind}) => change !== 'removed' && kind !== 'error')) {
    for (const [path, value] of leaves(record.data, '').filter(([, value]) => asNumber(value) !== null)) {
      const line = cached(cached(byPath, path, () => new Map()), itemKey(record), () => ({points: []}));
      line.name = joined([record.each && asText(record.each), record.id]);
      line.points.push({time: Date.parse(record.fetchedAt), value: asNumber(value)});
    }
  }
  const varies = ({points}) => points.some(({value}) => value !== points[0].value);
  return [...byPath].map(([path, lines]) => [path, [...lines.values()].filter(varies)])
    .filter(([, lines]) => lines.length > 0);
}

// The range of the values, and a function that maps it onto the places from `start` to `end`.
function makeScale(values, start, end) {
  const least = Math.min(...values);
  const most = Math.max(...values);
  const place = value => start + (end - start) * (most > least ? (value - least) / (most - least) : 0.5);
  return {least, most, place};
}

function timeLabel(time, span) {
  const style = span > 2 * 86400e3 ? {month: 'short', day: 'numeric'}
    : span > 86400e3 / 2 ? {weekday: 'short', hour: 'numeric', minute: 'numeric'}
      : {timeStyle: span > 600e3 ? 'short' : 'medium'};
  return new Date(time).toLocaleString(undefined, style);
}

function makeChart([path, allLines]) {
  const lines = allLines.slice(-lineColours);
  const points = lines.flatMap(line => line.points);
  const x = makeScale(points.map(point => point.time), plot.left, plot.right);
  const y = makeScale(points.map(point => point.value), plot.bottom, plot.top);
  const label = value => value.toLocaleString(undefined, {notation: 'compact', maximumSignificantDigits: 4});
  const drawLine = (line, index) => make('g', {class: `line colour${index}`},
    make('path', {d: `M${line.points.map(({time, value}) => `${x.place(time)} ${y.place(value)}`).join('L')}`}),
    ...line.points.slice(line.points.length > 40 ? -1 : 0).map(({time, value}) =>
      make('circle', {cx: x.place(time), cy: y.place(value), r: 2.5},
        make('title', {}, `${value} at ${new Date(time).toLocaleString()}`))));
  const description = `${path} over time, between ${y.least} and ${y.most}`;
  const hidden = allLines.length - lines.length;
  return make('figure', {},
    make('figcaption', {}, shortened(path, 80)),
    make('svg', {viewBox: `0 0 ${chartWidth} ${chartHeight}`, role: 'img', 'aria-label': description},
      ...[plot.top, plot.bottom].map(level => make('path', {class: 'grid', d: `M${plot.left} ${level}H${plot.right}`})),
      make('text', {x: plot.left - 6, y: plot.top + 4, 'text-anchor': 'end'}, label(y.most)),
      make('text', {x: plot.left - 6, y: plot.bottom + 4, 'text-anchor': 'end'}, label(y.least)),
      make('text', {x: plot.left, y: chartHeight - 4}, timeLabel(x.least, x.most - x.least)),
      make('text', {x: plot.right, y: chartHeight - 4, 'text-anchor': 'end'}, timeLabel(x.most, x.most - x.least)),
      ...lines.map(drawLine)),
    make('p', {class: 'legend faint'},
      ...lines.map(({name, points}, index) =>
        make('span', {class: `colour${index}`}, `${shortened(name, 30)}: ${points.at(-1).value}`)),
      hidden > 0 && `and ${hidden} more`));
}

const makeCharts = records => chartLines(records).slice(0, maxCharts).map(makeChart);
