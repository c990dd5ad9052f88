// The list of sinks, and the view of one sink.

const sinkState = sink => sink.state ?? 'ok';
// The socket and the web sink serve clients. All others deliver.
const servesClients = sink => 'clients' in sink;

function sinkProgress(sink) {
  if (servesClients(sink)) return countWithNoun(sink.clients, 'client');
  const counts = [[sink.lag, 'behind'], [sink.undeliverable, 'undeliverable']];
  return joined(counts.map(([count, word]) => count && `${count.toLocaleString()} ${word}`)) || 'up to date';
}

function drawSinks() {
  setChildren($('sinks'), Object.entries(latest.status.sinks).map(([name, sink]) => {
    const details = [sink.type, sinkProgress(sink)];
    return drawRow({view: 'sink', name, state: sinkState(sink), details, error: sink.error});
  }));
}

function drawSinkDetails(sink) {
  $('sink-details').replaceChildren(...[
    makeFigures({
      'State': makeState(sinkState(sink)), 'Type': sink.type, 'Reads': shortened(sink.from.join(', '), 200),
      'Behind by': sink.lag, 'Undeliverable': sink.undeliverable, 'Clients': sink.clients,
    }),
    makeFault(sink.error),
  ].filter(Boolean));
}

function drawSink() {
  const sink = new Map(Object.entries(latest.status.sinks)).get(route.name);
  if ($('sink-name').textContent !== route.name) setText($('resent'), '');
  setText($('sink-name'), route.name);
  $('sink-pause').hidden = !sink || servesClients(sink);
  $('resend').hidden = $('sink-pause').hidden;
  if (!sink) {
    lastDrawn.delete(drawSinkDetails);
    $('sink-details').replaceChildren(makeFault('There is no such sink.'));
    return;
  }
  $('resend-failed').parentNode.hidden = !sink.undeliverable;
  drawPauseButton('sink-pause', sinkState(sink));
  drawIfChanged(drawSinkDetails, sink);
}

async function resend(which) {
  const reply = await post('resend', {sink: route.name, ...which});
  setText($('resent'), reply ? `${countWithNoun(reply.records, 'record')} will be sent again.` : '');
}

onPauseButton('sink-pause', 'sink');
$('resend-failed').addEventListener('click', () => resend({failed: true}));
$('resend-since').addEventListener('submit', event => {
  event.preventDefault();
  resend({since: $('since').value});
});
