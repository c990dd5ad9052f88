import Configuration

extension Command {
  static let status = Command(
    name: "status", summary: "Show the running program's feeds, sinks and budgets.", flags: [.json, .socket],
    examples: ["scheduler status", "scheduler status --json | jq .feeds"]
  ) { arguments, environment throws(Exit) in
    let status = try ControlClient(arguments, environment).ask(["op": "status"])
    let report = StatusReport(status: status, now: .now, usesColor: environment.usesColor)
    environment.print(arguments.has(.json) ? status.description : report.text)
  }
}

/// The reply to `status`, as tables.
struct StatusReport {
  let status: JSON
  let now: Instant
  let usesColor: Bool

  var text: String {
    let paused = status["paused"].text.map { [painted("polling is paused: \($0.printableLine)", red: true)] } ?? []
    let sections = [paused, feeds, sinks, budgets, inputs, nodes].filter { !$0.isEmpty }
    return sections.map { $0.joined(separator: "\n") }.joined(separator: "\n\n")
  }

  private var feeds: [String] {
    table(["FEED", "STATE", "LAST POLL", "NEXT POLL", "POLLS", "FAILURES", "RECORDS", "LAST ERROR"], of: "feeds") {
      feed in
      let failing = feed["failing"].int.flatMap { $0 > 0 ? " (\($0) of \(feed["each"]))" : nil } ?? ""
      return [cell(feed["state"]) + failing, time(feed["lastAt"]), time(feed["nextAt"])]
        + ["polls", "failures", "records", "lastError"].map { cell(feed[$0]) }
    }
  }

  private var sinks: [String] {
    table(["SINK", "TYPE", "LAG", "CLIENTS", "ERROR"], of: "sinks") { sink in
      ["type", "lag", "clients", "error"].map { cell(sink[$0]) }
    }
  }

  private var budgets: [String] {
    table(["BUDGET", "RATE", "QUOTA", "USED", "LEFT"], of: "budgets") { budget in
      ["rate", "quota", "used", "left"].map { cell(budget[$0]) }
    }
  }

  private var inputs: [String] { table(["INPUT", "VALUE"], of: "inputs") { [cell(.string($0.description))] } }

  private var nodes: [String] {
    table(["NODE", "BUCKETS", "FEEDS", "CONFIGURATION"], of: "nodes") { node in
      ["buckets", "feeds", "configuration"].map { cell(node[$0]) }
    }
  }

  private func table(_ header: [String], of key: String, row: (JSON) -> [String]) -> [String] {
    guard let members = status[key].object, !members.isEmpty else { return [] }
    let lines = Table(rows: [header] + members.map { [$0.key] + row($0.value) }).lines()
    let faults = members.map { $0.value["state"] == "failing" || !$0.value["error"].isNull }
    return [painted(lines[0], red: false)] + zip(lines.dropFirst(), faults).map { $1 ? painted($0, red: true) : $0 }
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

  /// Red, or else bold.
  private func painted(_ line: String, red: Bool) -> String {
    usesColor ? "\u{1B}[\(red ? 31 : 1)m\(line)\u{1B}[0m" : line
  }
}
