extension Setup {
  /// The text of `plugins.yaml`.
  var yaml: String { text(withoutLast: 0) }

  /// The file as it is while an editor has yet to write its last streams or sinks. The witness is always there.
  func text(withoutLast missing: Int) -> String {
    let budgets = feeds.compactMap { feed in feed.quota.map { "\(feed.host): {quota: \($0.requests)/\($0.seconds)s}" } }
    let witness = "\(Self.witness): {type: file, path: \(Self.witness).ndjson, from: ['*', errors]}"
    let streamLines = streams.dropLast(endsWithStreams ? missing : 0).map(\.yaml)
    let sinkLines = [witness] + sinks.dropLast(endsWithStreams ? 0 : missing).map(\.yaml)
    let last = [("streams", streamLines), ("sinks", sinkLines)]
    let sections = [("budgets", budgets), ("feeds", feeds.map(\.yaml))] + (endsWithStreams ? last.reversed() : last)
    return sections.filter { !$1.isEmpty }.map { ([$0 + ":"] + $1).joined(separator: "\n  ") + "\n" }.joined()
  }
}

extension Setup.Feed {
  fileprivate var yaml: String {
    var keys = ["plugin: http", "every: \(everySeconds)s", "retry: {attempts: 2}"]
    var options = [
      "url: 'http://\(host)/\(name)/\(values.isEmpty ? "" : "{{ $each }}")'",
      "fields: {data: {n: .n | tonumber, group: .group, version: .version}}",
    ]
    if !values.isEmpty { keys.append("forEach: [\(values.joined(separator: ", "))]") }
    if pageSize != nil { options.append("paginate: {offset: 0, param: skip}") }
    switch kind {
    case .log: options += ["query: {after: '{{ $cursor }}'}", "cursor: {value: .id, initial: 0}", "maxPages: 3"]
    case .list: keys.append("emit: [added, changed, removed]")
    }
    return "\(name): {\(keys.joined(separator: ", ")), with: {\(options.joined(separator: ", "))}}"
  }
}

extension Setup.Stream {
  fileprivate var yaml: String {
    var lines = steps.flatMap(\.yaml)
    if source == .zip || source == .combineLatest {
      let sum = ".data.\(reads[0]).data.n * 7 + .data.\(reads[1]).data.n"
      lines.insert("map: {data: {n: '\(sum)', group: .data.\(reads[0]).data.group}}", at: 0)
    }
    if hasExtraStep { lines.insert("distinct: {by: '[.id, .change, .data]'}", at: 0) }
    let sources = source == .from ? reads[0] : "[\(reads.joined(separator: ", "))]"
    let group = isGrouped ? "groupBy: '.data.group // .data.\(reads[0]).data.group', " : ""
    return
      "\(name): {\(source.rawValue): \(sources), \(group)steps: [\(lines.map { "{\($0)}" }.joined(separator: ", "))]}"
  }
}

extension Setup.Sink {
  fileprivate var yaml: String {
    let options =
      switch kind {
      case .file: "type: file, path: \(name).ndjson, rotate: {size: \(1 + revision)GB}"
      case .webhook: "type: webhook, url: 'http://\(Receivers.host)/\(name)', timeout: \(30 + revision)s"
      }
    return "\(name): {\(options), from: [\(reads.joined(separator: ", "))]}"
  }
}
