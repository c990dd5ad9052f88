import Configuration
import Control
import Engine

extension Command {
  static let status = Command(
    name: "status", summary: "Show the running program's feeds, streams, sinks and budgets.", operands: ["[NAME]"],
    flags: [.json, .socket],
    details: "With NAME, it shows that feed's last 20 polls and its failing forEach values, even if nothing runs.",
    examples: ["scheduler status", "scheduler status weather", "scheduler status --json | jq .feeds"]
  ) { arguments, environment throws(Exit) in
    let report = StatusReport(now: .now, usesColor: environment.usesColor)
    if let feed = arguments.operands.first {
      let status = try feedStatus(of: feed, arguments, environment)
      return environment.print(arguments.has(.json) ? status.description : report.text(ofFeed: status))
    }
    let client = try ControlClient(arguments, environment)
    let status = try client.ask(StatusRequest())
    guard !arguments.has(.json) else { return environment.print(status.description) }
    // The rest is still worth showing if a feed has just been removed, or the program is of an earlier release.
    let failingFeeds = (status["feeds"].object ?? [:]).filter { $0.value["failing"].int ?? 0 > 0 }
      .compactMap { try? client.ask(StatusRequest(feed: $0.key)) }
    environment.print(report.text(of: status, failingFeeds: failingFeeds))
  }

  /// Asks the running program, and reads the stored state if there is none.
  private static func feedStatus(of name: String, _ arguments: Arguments, _ environment: CommandEnvironment)
    throws(Exit) -> JSON
  {
    let request = StatusRequest(feed: name)
    guard !arguments.has(.socket) else { return try ControlClient(arguments, environment).ask(request) }
    if let status = try (try? ControlClient(arguments, environment))?.askUnlessItEnds(request) { return status }
    let configuration = try environment.configurationWithoutKeys(arguments)
    return try StoredState.read(configuration) { state in
      let feed = try configuration.requestedFeed(name, secrets: state.secrets)
      let status = try StoredFeeds.status(
        of: feed, configuration: configuration, in: state.store, secrets: state.secrets)
      return .object(JSONObject([("op", .string(StatusRequest.name))] + status.map { ($0.key, $0.value) }))
    }
  }
}
