// What a changed record shows of its change.

const comparedFields = ['title', 'url', 'summary', 'author', 'image', 'publishedAt', 'tags', 'data'];
const maxDifferences = 20;
const maxDifferentLines = 200;

// The same shape as a record's `diff`, for feeds that do not ask for one.
function differences(before, after) {
  const [old, now] = [before, after].map(record =>
    new Map(comparedFields.flatMap(field => leaves(record[field], field))));
  return [...new Set([...now.keys(), ...old.keys()])]
    .map(path => ({path, from: old.get(path) ?? null, to: now.get(path) ?? null}))
    .filter(({from, to}) => JSON.stringify(from) !== JSON.stringify(to));
}

// The signs say what the colours say, for those who cannot see colours.
function makeLine(line) {
  return make(line[0] === '+' ? 'ins' : 'del', {dir: 'auto'}, `${line[0] === '+' ? '+' : '−'} ${line.slice(1, 2000)}`);
}

function makeDifference({path, from, to, lines}) {
  const brief = value => value === null ? 'nothing' : shortened(asText(value), 500);
  const change = lines
    ? make('dd', {class: 'lines'}, ...lines.slice(0, maxDifferentLines).map(makeLine),
      lines.length > maxDifferentLines && `and ${countWithNoun(lines.length - maxDifferentLines, 'more line')}`)
    : make('dd', {}, make('del', {dir: 'auto'}, brief(from)), ' → ', make('ins', {dir: 'auto'}, brief(to)));
  return [make('dt', {}, path.replace(/^data\./, '')), change];
}

function makeDifferences(list) {
  const more = list.length - maxDifferences;
  return make('dl', {class: 'differences'}, ...list.slice(0, maxDifferences).flatMap(makeDifference),
    ...more > 0 ? [make('dt', {}, '…'), make('dd', {}, countWithNoun(more, 'more change'))] : []);
}
