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
    let url =
      "url: 'http://\(host)\(path(for: parent != nil ? "{{ $each.id }}" : values.isEmpty ? "" : "{{ $each }}"))'"
    var keys = ["plugin: http", "every: \(everySeconds)s", "retry: {attempts: 2}"]
    var options = [
      url,
      "fields: {data: {n: .n | tonumber, group: .group, version: .version}}",
    ]
    if !values.isEmpty { keys.append("forEach: [\(values.joined(separator: ", "))]") }
    if let parent { keys.append("forEach: {from: \(parent)}") }
    if pageSize != nil { options.append("paginate: {offset: 0, param: skip}") }
    switch kind {
    case .log: options += ["query: {after: '{{ $cursor }}'}", "cursor: {value: .id, initial: 0}", "maxPages: 3"]
    case .list: keys.append("emit: [added, changed, removed]")
    case .events: keys = ["plugin: sse"]
    case .broker: return "\(name): {plugin: broker, with: {\(url)}}"
    }
    return "\(name): {\(keys.joined(separator: ", ")), with: {\(options.joined(separator: ", "))}}"
  }
}

extension Setup.Stream {
  fileprivate var yaml: String {
    var lines = steps.flatMap(\.yaml)
    if isJoin {
      let sum = ".data.\(reads[0]).data.n * 7 + .data.\(reads[1]).data.n"
      lines.insert("map: {data: {n: '\(sum)', group: .data.\(reads[0]).data.group}}", at: 0)
    }
    if hasExtraStep { lines.insert("distinct: {by: '[.id, .change, .data]'}", at: 0) }
    let sources = source == .from ? reads[0] : "[\(reads.joined(separator: ", "))]"
    let group = isGrouped ? "groupBy: '.data.group // .data.\(reads[0]).data.group', " : ""
    let key = isJoin && isKeyed ? "by: .data.group, " : ""
    return
      "\(name): {\(source.rawValue): \(sources), \(key)\(group)steps: [\(lines.map { "{\($0)}" }.joined(separator: ", "))]}"
  }
}

extension Setup.Sink {
  fileprivate var yaml: String {
    let retry = "retry: {attempts: 1, backoff: \(1 + revision)s}"
    let table =
      "type: sql, url: 'sqlite:\(name).db', table: records, \(retry), columns: {name: .stream, id: .id, record: .}"
    let options =
      switch kind {
      case .file: "type: file, path: \(name).ndjson, rotate: {size: \(1 + revision)GB}"
      case .webhook: "type: webhook, url: 'http://\(Receivers.host)/\(name)', timeout: \(30 + revision)s"
      case .chat: "type: slack, url: 'http://\(Receivers.host)/\(name)', text: '{{ .seq }} {{ .id }}', \(retry)"
      case .appendedTable: table + ", mode: append"
      case .mirroredTable: table + ", key: [name, id]"
      }
    return "\(name): {\(options), from: [\(reads.joined(separator: ", "))]}"
  }
}
