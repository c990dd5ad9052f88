import Configuration
import Delivery
import Engine
import Platform

extension Command {
  static let check = Command(
    name: "check", summary: "Check the configuration, without the network.", flags: [.state, .json],
    details: "It shows what each sink reads, and warns where schedules ask for more than a quota allows. "
      + "With --state it exits 1 if starting with this file would drop records or emit them again.",
    examples: ["scheduler check -c feeds/news.yaml", "scheduler check --state -c draft.yaml"]
  ) { arguments, environment throws(Exit) in
    let configuration = try environment.configuration(arguments)
    let edit = arguments.has(.state) ? try StoredState.read(configuration) { try EditReport(on: $0) } : nil
    let warnings =
      QuotaForecast.warnings(for: configuration, now: .now) + StoredSinks.warnings(about: configuration)
      + (edit?.warnings ?? [])
    for notice in configuration.notices { environment.say("note: " + notice) }
    for warning in warnings { environment.say("warning: " + warning) }
    environment.say("\(arguments.configurationPath) is valid: \(configuration.summary)")
    for sink in configuration.sinks {
      environment.say("  sink \(sink.name) reads \(sink.from.isEmpty ? "nothing" : sink.from.joined(separator: ", "))")
    }
    if arguments.has(.json) {
      let sinks = configuration.sinks.map { ($0.name, JSON.array($0.from.map(JSON.string))) }
      var report: JSONObject = ["sinks": .object(JSONObject(sinks)), "warnings": .array(warnings.map(JSON.string))]
      report["effects"] = edit?.json
      environment.print(JSON.object(report).description)
    }
    guard let edit else { return }
    if arguments.has(.json) { environment.say(edit.text) } else { environment.print(edit.text) }
    if edit.costsRecords { throw .failure() }
  }
}

extension Flag {
  fileprivate static let state = Flag(
    name: "state", help: "Also say what starting with this file would do to the stored state.")
}
