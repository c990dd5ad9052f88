import Records

/// A status in Prometheus's text format.
struct Metrics {
  private(set) var text = ""
  private let status: JSON

  init(status: JSON) {
    self.status = status
    add("journal_head", "The newest seq.", samples: [("", status["head"])])
    add("paused", "Whether polling is paused.", samples: [("", .bool(!status["paused"].isNull))])
    add("feed_polls_total", "Polls of a feed.", each: "feed") { $0["polls"] }
    add("feed_failures_total", "Polls of a feed that failed.", each: "feed") { $0["failures"] }
    add("feed_records_total", "Records that a feed emitted.", each: "feed") { $0["records"] }
    add("feed_up", "Whether a feed is neither failing nor silent.", each: "feed") {
      .bool($0["state"] == "ok" || $0["state"] == "paused")
    }
    add("feed_last_poll_timestamp_seconds", "When a feed was last polled.", each: "feed") { Self.seconds($0["lastAt"]) }
    add("feed_next_poll_timestamp_seconds", "When a feed is next polled.", each: "feed") { Self.seconds($0["nextAt"]) }
    add("sink_lag_entries", "Journal entries after a sink's cursor.", each: "sink") { $0["lag"] }
    add("sink_skipped_total", "Records that a sink could never deliver.", each: "sink") { $0["skipped"] }
    add("sink_undeliverable_records", "Records that a sink keeps for resend.", each: "sink") { $0["undeliverable"] }
    add("sink_up", "Whether a sink can write.", each: "sink") { .bool($0["error"].isNull) }
    add("sink_clients", "Clients that follow a socket or web sink.", each: "sink") { $0["clients"] }
    add("budget_remaining_requests", "Requests left of a quota.", each: "budget") { $0["left"] }
  }

  private mutating func add(_ name: String, _ help: String, each label: String, _ value: (JSON) -> JSON) {
    let members = status[label + "s"].object ?? [:]
    add(name, help, samples: members.map { ("{\(label)=\"\(Self.escaped($0.key))\"}", value($0.value)) })
  }

  private mutating func add(_ name: String, _ help: String, samples: [(labels: String, value: JSON)]) {
    let lines = samples.compactMap { labels, value in
      (value.bool.map { $0 ? "1" : "0" } ?? value.number?.description).map { "scheduler_\(name)\(labels) \($0)\n" }
    }
    guard !lines.isEmpty else { return }
    text += "# HELP scheduler_\(name) \(help)\n"
    text += "# TYPE scheduler_\(name) \(name.hasSuffix("_total") ? "counter" : "gauge")\n" + lines.joined()
  }

  private static func seconds(_ time: JSON) -> JSON { JSON(Instant(time)?.unixSeconds) }

  private static func escaped(_ label: String) -> String {
    label.unicodeScalars.map { $0 == "\n" ? "\\n" : $0 == "\\" || $0 == "\"" ? "\\\($0)" : String($0) }.joined()
  }
}
