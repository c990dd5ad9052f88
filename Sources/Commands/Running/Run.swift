import Configuration

extension Command {
  static let run = Command(
    name: "run", summary: "Poll the feeds and emit records, until SIGINT or SIGTERM.",
    flags: [.once, .record, .replay, .logLevel, .logFormat],
    details:
      "It reloads on SIGHUP and when a configuration file changes. A bad edit is reported, and the old one runs on.",
    examples: ["scheduler run", "scheduler run --once | jq .title"]
  ) { arguments, environment throws(Exit) in
    guard !(arguments.has(.record) && arguments.has(.replay)) else {
      throw .misuse("give --record or --replay, not both")
    }
    try Service(arguments, environment).run()
  }
}

extension Flag {
  static let once = Flag(name: "once", help: "Poll every feed once, finish what follows from it, and exit.")
  static let record = Flag(name: "record", value: "DIR", help: "Save the replies there, without secrets.")
  static let replay = Flag(name: "replay", value: "DIR", help: "Answer from saved replies, with no network or secrets.")
  static let logLevel = Flag(
    name: "log-level", value: "LEVEL", choices: Log.Level.allCases.map(\.rawValue),
    help: "The least to log (default: info).")
  static let logFormat = Flag(
    name: "log-format", value: "FORMAT", choices: Log.Format.allCases.map(\.rawValue),
    help: "How to log (default: text).")
}
