import Configuration
import Engine
import Platform

extension Command {
  static let check = Command(
    name: "check", summary: "Check the configuration, without the network.",
    details: "It shows what each sink reads, and warns where schedules ask for more than a quota allows.",
    examples: ["scheduler check -c feeds/news.yaml"]
  ) { arguments, environment throws(Exit) in
    let configuration = try environment.configuration(arguments)
    let now = Instant.now
    for notice in configuration.notices { environment.say("note: " + notice) }
    for warning in QuotaForecast.warnings(for: configuration, now: now) { environment.say("warning: " + warning) }
    environment.say("\(arguments.configurationPath) is valid: \(configuration.summary)")
    for sink in configuration.sinks {
      environment.say("  sink \(sink.name) reads \(sink.from.isEmpty ? "nothing" : sink.from.joined(separator: ", "))")
    }
  }
}
