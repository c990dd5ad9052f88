# The configuration that wrote state/ and out.ndjson. It was stopped with timers, calls and a webhook's records waiting.
state: {path: state, keep: 36500d}
defaults: {remember: 36500d, retry: {attempts: 1}}

inputs: {city: Oslo, unset: null}

feeds:
  list:
    plugin: http
    with:
      url: http://127.0.0.1:9/list
      auth: {oauth2: {tokenURL: "http://127.0.0.1:9/token", clientID: client, refreshToken: first-refresh-token}}
  log:
    plugin: http
    with: {url: "http://127.0.0.1:9/log", cursor: {value: .id, initial: 0}, query: {after: "{{ $cursor }}"}}
  blog: {plugin: rss, with: {url: "http://127.0.0.1:9/blog"}}
  tickets: {plugin: tickets, with: {project: PLATFORM}}
  table: {plugin: file, with: {path: table.csv}}
  all: {plugin: http, emit: snapshot, with: {url: "http://127.0.0.1:9/all"}}

streams:
  debounced: {from: list, groupBy: .data.shelf, steps: [{debounce: 1h}]}
  delayed: {from: list, steps: [{delay: 1h}, {delay: 2h}]}
  throttled: {from: list, steps: [{throttle: 1h}]}
  collected: {from: list, groupBy: .data.shelf, steps: [{collect: {within: 1h}}]}
  middle: {from: log, steps: [{dropFirst: 1}, {prefix: 2}]}
  steady: {from: log, steps: [{removeDuplicates: .data.level}]}
  waiting: {withLatestFrom: [list, unset]}
  details:
    from: list
    steps: [{flatMap: {plugin: http, maxConcurrent: 1, with: {url: "http://127.0.0.1:9/details/{{ .id }}"}}}]
  weather:
    from: city
    steps: [{switchToLatest: {plugin: http, every: 1s, with: {url: "http://127.0.0.1:9/weather/{{ .data.city }}"}}}]

sinks:
  out: {type: stdout, from: ["*", list, log, errors]}
  archive: {type: file, path: out.ndjson, from: [log]}
  hook: {type: webhook, url: "http://127.0.0.1:9/hook", from: [log], body: {id: "{{ .id }}"}}
