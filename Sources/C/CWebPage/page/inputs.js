// The fields and menus that set inputs, and the rule by which results of an earlier value leave the list.

// A pause in typing of this many milliseconds sets the input.
const typingPause = 200;
const inputForms = new Map();

// The inputs on whose values every record of a stream depends.
function inputsAnsweredBy(name) {
  if (!latest.graph.answered) latest.graph.answered = new Map();
  return cached(latest.graph.answered, name, () => {
    const node = latest.graph.nodes.find(each => each.name === name);
    if (node?.type !== 'stream') return node?.type === 'input' ? [name] : [];
    const sources = node.from.map(inputsAnsweredBy);
    if (node.join === 'combineLatest') return sources.flat();
    if (node.join === 'withLatestFrom') return sources[0];
    return sources.reduce((common, inputs) => common.filter(input => inputs.includes(input)));
  });
}

// Whether a record was made for a value that its input no longer has. An input's own records always stay.
function answersEarlierValue(record) {
  const times = new Map(Object.entries(latest.status.inputsSetAt ?? {}));
  if (times.has(record.stream)) return false;
  return [record.feed, ...inputsAnsweredBy(record.stream)].some(input => record.fetchedAt < (times.get(input) ?? ''));
}

// An input that holds text stays text. Any other takes what was typed as JSON, if it is JSON.
function typedValue(text, current) {
  try {
    return typeof current === 'string' ? text : parseJSON(text);
  } catch {
    return text;
  }
}

// Sends one value at a time, so that an earlier one cannot overtake a later one.
function setInput(form, value) {
  form.unanswered += 1;
  form.lastSet = form.lastSet.then(async () => {
    await post('set', {input: form.inputName, value});
    form.unanswered -= 1;
  });
}

function makeTextField(form) {
  const field = make('input', {autocomplete: 'off', enterkeyhint: 'search'});
  function send(isFinished) {
    clearTimeout(form.timer);
    form.timer = null;
    const value = typedValue(field.value, form.value);
    // Half of a number or a list must not turn the input into text.
    const isHalfTyped = typeof value === 'string' && form.value !== null && typeof form.value !== 'string';
    if (!isFinished && (isHalfTyped || field.value === form.shownText)) return;
    form.shownText = field.value;
    setInput(form, value);
  }
  field.addEventListener('input', () => {
    clearTimeout(form.timer);
    form.timer = setTimeout(send, typingPause, false);
  });
  form.addEventListener('submit', () => send(true));
  return field;
}

function makeInputForm(name, {label, choices}) {
  const form = make('form', {submit: event => event.preventDefault()});
  Object.assign(form, {inputName: name, shownText: '', timer: null, unanswered: 0, lastSet: Promise.resolve()});
  const field = choices
    ? make('select', {change: () => setInput(form, parseJSON(field.value))},
      ...choices.map(choice => make('option', {value: JSON.stringify(choice)}, asText(choice))))
    : makeTextField(form);
  form.append(make('label', {}, make('span', {}, label ?? name), field));
  return form;
}

function drawInput([name, value]) {
  const settings = new Map(Object.entries(latest.graph.inputs)).get(name) ?? {};
  const form = cached(inputForms, JSON.stringify([name, settings]), () => makeInputForm(name, settings));
  const field = form.elements[0];
  const text = value === null ? '' : asText(value);
  form.value = value;
  if (form.timer !== null || form.unanswered > 0) return form;
  if (settings.choices) {
    const json = JSON.stringify(value);
    if (![...field.options].some(option => option.value === json)) field.append(make('option', {value: json}, text));
    field.value = json;
  } else if (field.value === form.shownText && asText(typedValue(field.value, value)) !== text) {
    form.shownText = text;
    field.value = text;
  }
  return form;
}

function drawInputs() {
  const inputs = Object.entries(latest.status.inputs ?? {});
  $('inputs').hidden = inputs.length === 0;
  setChildren($('inputs'), inputs.map(drawInput));
}
