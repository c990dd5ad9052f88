# The configuration that wrote state/. After one round, the feed `resting` was paused.
state: {path: state, keep: 36500d}
defaults: {remember: 36500d}

feeds:
  orders: {plugin: file, emit: [added, changed, removed], diff: true, with: {path: orders.json}}
  customers: {plugin: file, with: {path: customers.json}}
  notes: {plugin: file, forEach: {from: customers}, with: {path: "notes-{{ $each.id }}.json"}}
  resting: {plugin: timer}

streams:
  titles: {from: orders, steps: [{distinct: {by: .title, within: 36500d}}]}
  joined: {withLatestFrom: [orders, customers], by: {orders: .data.customer, customers: .id}}
  sums: {from: orders, steps: [{filter: '.change == "added"'}, {window: {value: .data.price, count: 3}}]}
  alerts: {from: orders, steps: [{filter: '.change == "added"'}, {alert: {when: .data.price > 5}}]}

sinks:
  out: {type: stdout, from: ["*", orders, customers, errors]}
