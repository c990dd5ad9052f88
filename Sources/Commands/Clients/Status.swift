import Configuration
import Control

extension Command {
  static let status = Command(
    name: "status", summary: "Show the running program's feeds, sinks and budgets.", operands: ["[NAME]"],
    flags: [.json, .socket], details: "With NAME, it shows that feed and each of its failing forEach values.",
    examples: ["scheduler status", "scheduler status weather", "scheduler status --json | jq .feeds"]
  ) { arguments, environment throws(Exit) in
    let client = try ControlClient(arguments, environment)
    let feed = arguments.operands.first
    let status = try client.ask(StatusRequest(feed: feed))
    guard !arguments.has(.json) else { return environment.print(status.description) }
    let report = StatusReport(now: .now, usesColor: environment.usesColor)
    guard feed == nil else { return environment.print(report.text(ofFeed: status)) }
    // The rest is still worth showing if a feed has just been removed, or the program is of an earlier release.
    let failingFeeds = (status["feeds"].object ?? [:]).filter { $0.value["failing"].int ?? 0 > 0 }
      .compactMap { try? client.ask(StatusRequest(feed: $0.key)) }
    environment.print(report.text(of: status, failingFeeds: failingFeeds))
  }
}
