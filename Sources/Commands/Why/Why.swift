import Configuration
import Engine
import Platform

extension Command {
  static let why = Command(
    name: "why", summary: "Poll a feed, and tell what would become of one item.", operands: ["FEED", "ID"],
    flags: [.each, .replay, .json],
    details: "It follows the item through the feed's filter, what the feed has seen, and the streams, up to the sinks. "
      + "It changes no state, delivers nothing and makes no dependent call.",
    examples: ["scheduler why headlines 4711", "scheduler why weather oslo --each Oslo --json"]
  ) { arguments, environment throws(Exit) in
    let configuration = try environment.configuration(arguments, isReplay: arguments.has(.replay))
    let report = try StoredState.read(configuration) { state in
      let feed = try configuration.requestedFeed(arguments.operands[0], secrets: state.secrets)
      let sighting = try TrialPoll(feed: feed, state: state).look(for: arguments.operands[1], arguments, environment)
      return try WhyReport(of: sighting, in: feed, state: state)
    }
    environment.print(arguments.has(.json) ? report.json.description : report.text)
  }
}
