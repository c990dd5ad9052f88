import Configuration

/// Lays out the replies to `status` as tables.
struct StatusReport {
  /// For each feed, the whole program's status lists at most this many failing values.
  private static let maxFailingValues = 20

  let now: Instant
  let usesColor: Bool

  /// - Parameter failingFeeds: the status of each feed that has failing `forEach` values.
  func text(of status: JSON, failingFeeds: [JSON]) -> String {
    let paused = status["paused"].text.map { [red("polling is paused: \($0.printableLine)")] } ?? []
    return joined([
      paused, feeds(status["feeds"]), failingValues(of: failingFeeds, limit: Self.maxFailingValues),
      steps(of: status["streams"]),
      table(status["sinks"], header: ["SINK", "TYPE", "STATE", "LAG", "UNDELIVERABLE", "CLIENTS", "ERROR"]),
      table(status["budgets"], header: ["BUDGET", "RATE", "QUOTA", "USED", "LEFT"]),
      table(status["inputs"], header: ["INPUT", "VALUE"]) { [cell(.string($0.description))] },
      table(status["nodes"], header: ["NODE", "BUCKETS", "FEEDS", "CONFIGURATION"]),
    ])
  }

  func text(ofFeed feed: JSON) -> String {
    let summary = table(.object([cell(feed["feed"]): feed]), header: ["FEED", "STATE", "LAST ERROR"]) {
      [cell($0["state"]), cell($0["lastError"])]
    }
    return joined([summary, polls(feed["polls"].array ?? []), failingValues(of: [feed], limit: .max)])
  }

  private func joined(_ sections: [[String]]) -> String {
    sections.filter { !$0.isEmpty }.map { $0.joined(separator: "\n") }.joined(separator: "\n\n")
  }

  private func feeds(_ feeds: JSON) -> [String] {
    let header = ["FEED", "STATE", "LAST POLL", "NEXT POLL", "POLLS", "FAILURES", "RECORDS", "LAST ERROR"]
    return table(feeds, header: header) { feed in
      let failing = feed["failing"].int.flatMap { $0 > 0 ? " (\($0) of \(feed["each"]))" : nil } ?? ""
      return [cell(feed["state"]) + failing, time(feed["lastAt"]), time(feed["nextAt"])]
        + ["polls", "failures", "records", "lastError"].map { cell(feed[$0]) }
    }
  }

  private func steps(of streams: JSON) -> [String] {
    var rows: [(cells: [String], isFailing: Bool)] = []
    for (name, stream) in streams.object ?? [:] {
      for step in stream["steps"].array ?? [] {
        rows.append(([name] + ["step", "holds", "failing"].map { cell(step[$0]) }, step["failing"].int ?? 0 > 0))
      }
    }
    return table(header: ["STREAM", "STEP", "HOLDS", "FAILING"], rows: rows)
  }

  private func polls(_ polls: [JSON]) -> [String] {
    let value = polls.contains { !$0["each"].isNull } ? ["each"] : []
    let keys = value + ["outcome", "pages", "items", "records", "seconds", "error"]
    let rows = polls.map { poll in ([time(poll["at"])] + keys.map { cell(poll[$0]) }, poll["outcome"] == "failed") }
    return table(header: ["POLL"] + keys.map { $0.uppercased() }, rows: rows)
  }

  private func failingValues(of feeds: [JSON], limit: Int) -> [String] {
    var rows: [[String]] = []
    for feed in feeds {
      let name = cell(feed["feed"])
      let failing = feed["failing"].array ?? []
      for value in failing.prefix(limit) {
        rows.append([name, FeedDefinition.Each(value["each"]).key, cell(value["error"])])
      }
      guard failing.count > limit else { continue }
      rows.append([name, "and \(failing.count - limit) more", "see `scheduler status \(name)`"])
    }
    return table(header: ["FEED", "FAILING VALUE", "ERROR"], rows: rows.map { ($0, false) })
  }

  /// A table whose columns, after the name, are the keys that the header spells in capitals.
  private func table(_ members: JSON, header: [String]) -> [String] {
    table(members, header: header) { member in header.dropFirst().map { cell(member[$0.lowercased()]) } }
  }

  /// A table with a row for each member of an object: its name, and then what `row` returns for its value.
  private func table(_ members: JSON, header: [String], row: (JSON) -> [String]) -> [String] {
    let rows = (members.object ?? [:]).map { member in
      ([member.key] + row(member.value), member.value["state"] == "failing" || !member.value["error"].isNull)
    }
    return table(header: header, rows: rows)
  }

  private func table(header: [String], rows: [(cells: [String], isFailing: Bool)]) -> [String] {
    guard !rows.isEmpty else { return [] }
    let lines = Table(rows: [header] + rows.map(\.cells)).lines()
    return [bold(lines[0])] + zip(lines.dropFirst(), rows).map { $1.isFailing ? red($0) : $0 }
  }

  private func cell(_ value: JSON) -> String { value.text.map { $0.count > 90 ? $0.prefix(90) + "…" : $0 } ?? "-" }

  /// `12s ago`, `in 4m`
  private func time(_ value: JSON) -> String {
    guard let time = value.string.flatMap({ Instant(parsing: $0) }) else { return "-" }
    let seconds = time.unixSeconds - now.unixSeconds
    guard seconds != 0 else { return "now" }
    let unit = abs(seconds) < 120 ? 1 : abs(seconds) < 86_400 ? 60 : 3600
    let span = Duration.seconds(abs(seconds) / unit * unit).readable
    return seconds < 0 ? span + " ago" : "in " + span
  }

  private func red(_ line: String) -> String { usesColor ? "\u{1B}[31m\(line)\u{1B}[0m" : line }
  private func bold(_ line: String) -> String { usesColor ? "\u{1B}[1m\(line)\u{1B}[0m" : line }
}
