import JSONValue

/// Says what each sink must have got. It shares no code with the engine, the streams or the sinks.
///
/// Feeds are checked against the services, each stream against what it read, and each sink against the witness.
struct Model {
  /// A record as a sink delivered it.
  struct Line {
    let json: JSON

    var seq: Int { json["seq"].int ?? -1 }
    var stream: String { json["stream"].string ?? "" }
    var id: String { json["id"].string ?? "" }
    /// The feed where it began, with the value of `forEach`.
    var origin: [JSON] { [json["feed"], json["each"]] }
    var isRemoval: Bool { json["change"] == "removed" }
    var value: Value { Value(id: id, n: json["data"]["n"].int ?? -1, group: json["data"]["group"].int ?? -1) }
  }

  /// A broken promise.
  struct Violation: Error {
    /// The kind of fault, which stays the same while a scenario is shrunk.
    let rule: String
    let details: String
  }

  /// A quota, and the true times between which it was in the file.
  struct QuotaPeriod {
    let host: String
    let quota: Setup.Quota
    var end: Duration?
  }

  let setup: Setup
  let services: Services
  let receivers: Receivers
  /// By sink: the lines of its file, or the rows of its table.
  let files: [String: [Line]]
  let history: History

  /// What the runner did, as far as it changes what is expected.
  struct History {
    var quotas: [QuotaPeriod] = []
    /// By sink and name: the last `seq` before the sink began to read that name.
    var readsAfter: [String: [String: Int]] = [:]
    /// Steps of the wall clock that a restart has made into time that seems to have passed.
    var clockSteps: [(at: Duration, size: Duration)] = []
    /// Starts, edits and steps of the clock, each of which may cause one early poll.
    var disturbances = 0
    var elapsed = Duration.zero
  }

  private var witnessed: [Line] { files[Setup.witness] ?? [] }

  func check() throws(Violation) {
    try expect(zip(witnessed, witnessed.dropFirst()).allSatisfy { $0.seq < $1.seq }, "a file repeats a record") {
      "\(Setup.witness) has \(witnessed.map(\.seq))"
    }
    for feed in setup.feeds { try check(feed) }
    for stream in setup.streams { try check(stream) }
    for sink in setup.sinks { try check(sink) }
    for period in history.quotas { try check(period) }
  }

  private func expect(_ condition: Bool, _ rule: String, _ details: () -> String) throws(Violation) {
    if !condition { throw Violation(rule: rule, details: details()) }
  }

  // MARK: Feeds

  private func check(_ feed: Setup.Feed) throws(Violation) {
    let lines = Dictionary(grouping: witnessed.filter { $0.stream == feed.name }, by: \.id)
    let paths = services.paths(of: feed)
    let items = paths.flatMap { services.items[$0] ?? [] }
    // A value whose parent has been removed is polled no more, so its items may be out of date.
    let polled = Set(services.paths(of: feed, onlyPresent: true).flatMap { services.items[$0] ?? [] }.map(\.id))
    try expect(Set(lines.keys).isSubset(of: items.map { String($0.id) }), "a feed invents an item") { feed.name }
    for item in items {
      var changes = lines[String(item.id), default: []].map {
        ($0.json["change"].string ?? "", $0.json["data"]["version"].int ?? -1)
      }
      // An item that slips past two polls looks like one that has left, so it may be removed and then added again.
      let firstRemoval = changes.dropLast().firstIndex { $0.0 == "removed" }
      if let firstRemoval, services.slips[item.id, default: 0] >= 2 { changes.removeFirst(firstRemoval + 1) }
      let details = { "\(feed.name) emitted \(changes) for \(item)" }
      let present = changes.last?.0 == "removed" ? changes.dropLast() : changes
      try expect(item.isRemoved || !changes.contains { $0.0 == "removed" }, "a feed removes an item falsely", details)
      try expect(present.enumerated().allSatisfy { $1.0 == ($0 == 0 ? "added" : "changed") }, "a feed repeats", details)
      try expect(zip(present, present.dropFirst()).allSatisfy { $0.1 < $1.1 }, "a feed repeats", details)
      let isUpToDate =
        item.isRemoved ? changes.isEmpty || present.count < changes.count : present.last?.1 == item.version
      try expect(isUpToDate || !polled.contains(item.id), "a feed misses a change", details)
    }
    // A poll may read every page twice and try each twice, and a list ends with an empty page.
    let polls = Int(history.elapsed / .seconds(15)) + history.disturbances + 1
    let most = polls * paths.count * (feed.pageSize.map { items.count / $0 + 2 } ?? 1) * 4
    let made = services.requests.count { $0.host == feed.host }
    try expect(made <= most, "a feed hammers its service") { "\(feed.name) made \(made) requests, over \(most)" }
  }

  private func check(_ period: QuotaPeriod) throws(Violation) {
    // The program's clock shows whole microseconds, so that is how the requests are timed here.
    let times = services.requests.filter { $0.host == period.host && $0.at < period.end ?? history.elapsed }
      .map { Duration.microseconds($0.at.inMicroseconds) }
    for (first, last) in zip(times, times.dropFirst(period.quota.requests)) {
      let excused = history.clockSteps.filter { $0.at <= last }.reduce(Duration.zero) { $0 + $1.size }
      try expect(last - first + excused >= .seconds(period.quota.seconds), "a quota is passed") {
        "\(period.host) got \(period.quota.requests + 1) requests from \(first) to \(last)"
      }
    }
  }

  // MARK: Streams

  /// A stream without state promises the order of each feed and each `forEach` value, but none between them.
  private func check(_ stream: Setup.Stream) throws(Violation) {
    guard !stream.isJoin, stream.steps.allSatisfy(\.isStateless) else { return try check(stream, among: witnessed) }
    for lines in Dictionary(grouping: witnessed, by: \.origin.description).values { try check(stream, among: lines) }
  }

  private func check(_ stream: Setup.Stream, among lines: [Line]) throws(Violation) {
    var expected = source(of: stream, among: lines)
    for step in stream.steps {
      var seen: [Int: [Value]] = [:]
      expected = expected.compactMap { value in
        let group = stream.isGrouped ? value.group : 0
        seen[group, default: []].append(value)
        return step.output(after: seen[group, default: []])
      }
    }
    let found = lines.filter { $0.stream == stream.name }.map(\.value)
    func byGroup(_ values: [Value]) -> [Int: [Value]] {
      Dictionary(grouping: values) { stream.isGrouped ? $0.group : 0 }
    }
    let foundByGroup = byGroup(found)
    let expectedByGroup = byGroup(expected)
    let groups: [([Value], [Value])] = byGroup(expected + found).keys.map { group in
      (foundByGroup[group] ?? [], expectedByGroup[group] ?? [])
    }
    let isRight =
      switch stream.steps.last?.promise ?? .exact {
      case .exact: found == expected
      case .anyOrder: found.map(\.description).sorted() == expected.map(\.description).sorted()
      case .alternating: groups.allSatisfy { alternates($0.0, among: $0.1) }
      case .someEndingWithLast:
        groups.allSatisfy { some, all in some.last == all.last && all.difference(from: some).removals.isEmpty }
      }
    try expect(isRight, "a stream emits other records") { "\(stream.name) emitted \(found), not \(expected)" }
  }

  private func alternates(_ alerts: [Value], among readings: [Value]) -> Bool {
    let states = alerts.map(Step.isAlarming)
    let isAlarming = readings.last.map(Step.isAlarming) ?? false
    guard states == states.indices.map({ $0.isMultiple(of: 2) }), (states.last ?? false) == isAlarming else {
      return false
    }
    return readings.difference(from: alerts).removals.isEmpty
  }

  private func source(of stream: Setup.Stream, among lines: [Line]) -> [Value] {
    let read = lines.filter { stream.reads.contains($0.stream) }
    guard stream.isJoin else { return read.map(\.value) }
    // By key, the records that each side holds.
    var held: [Int: [[Value]]] = [:]
    return read.flatMap { line in
      join(line, in: stream, sides: &held[stream.isKeyed ? line.value.group : 0, default: [[], []]])
    }
  }

  private func join(_ line: Line, in stream: Setup.Stream, sides: inout [[Value]]) -> [Value] {
    func joined(_ first: Value, _ second: Value, id: String) -> Value {
      Value(id: id, n: first.n * 7 + second.n, group: first.group)
    }
    let side = line.stream == stream.reads[0] ? 0 : 1
    if stream.source == .zip || stream.source == .withLatestFrom && side == 0 {
      sides[side].append(line.value)
    } else {
      sides[side] = stream.isKeyed && line.isRemoval ? [] : [line.value]
    }
    guard let first = sides[0].first, let second = sides[1].first else { return [] }
    switch stream.source {
    case .zip:
      sides = sides.map { Array($0.dropFirst()) }
      return [joined(first, second, id: first.id)]
    case .withLatestFrom:
      defer { sides[0] = [] }
      return sides[0].map { joined($0, second, id: $0.id) }
    default: return [joined(first, second, id: line.id)]
    }
  }

  // MARK: Sinks

  private func check(_ sink: Setup.Sink) throws(Violation) {
    let offered = witnessed.filter { sink.reads.contains($0.stream) }
    var due = offered.filter { $0.seq > history.readsAfter[sink.name]?[$0.stream] ?? 0 }
    var found = files[sink.name] ?? []
    let bySeq = Dictionary(offered.map { ($0.seq, $0.json) }) { first, _ in first }
    if sink.kind == .mirroredTable {
      let latest = Dictionary(due.map { ([$0.stream, $0.id], $0) }) { _, later in later }
      let rows = found.filter { latest[[$0.stream, $0.id]] != nil }.map(\.seq).sorted()
      due = latest.values.filter { !$0.isRemoval }.sorted { $0.seq < $1.seq }
      try expect(rows == due.map(\.seq), "a table differs from its feed") {
        "\(sink.name) has \(rows), and was due \(due.map(\.seq))"
      }
      found.sort { $0.seq < $1.seq }
    }
    if sink.kind == .webhook || sink.kind == .chat {
      let posts = receivers.taken[sink.name] ?? []
      let keys = Set(posts.map { "\($0.record["seq"]) \($0.key ?? "")" })
      // At least once: a record counts where it first came.
      var seqs: Set<Int> = []
      found = posts.map { Line(json: $0.record) }.filter { seqs.insert($0.seq).inserted }
      if sink.kind == .chat { found = found.map { Line(json: bySeq[$0.seq] ?? $0.json) } }
      let hasStableKeys = keys.count == seqs.count && Set(posts.map(\.key)).count == seqs.count
      try expect(hasStableKeys || sink.kind == .chat, "a key is not stable") {
        "\(sink.name) got \(keys.sorted())"
      }
      let reported = witnessed.filter { $0.stream == "errors" && $0.json["feed"].string == sink.name }
      for line in due where Receivers.refuses(id: line.id) {
        try expect(reported.contains { $0.json["parent"].string == line.id }, "a refused record is not reported") {
          "\(sink.name) says nothing of \(line.id)"
        }
      }
      due.removeAll { Receivers.refuses(id: $0.id) }
      // A sink that goes back after a kill reads its new names from there too, so it may add records that were not due.
      found.removeAll { bySeq[$0.seq] == $0.json && $0.seq <= history.readsAfter[sink.name]?[$0.stream] ?? 0 }
    }
    let details = { "\(sink.name) has \(found.map(\.seq)), and was due \(due.map(\.seq))" }
    try expect(zip(found, found.dropFirst()).allSatisfy { $0.seq < $1.seq }, "a sink repeats or reorders", details)
    try expect(found.allSatisfy { bySeq[$0.seq] == $0.json }, "a sink gets a record that is not its own", details)
    try expect(Set(due.map(\.seq)).isSubset(of: found.map(\.seq)), "a sink misses a record", details)
  }
}
