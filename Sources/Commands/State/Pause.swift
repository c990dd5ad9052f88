import Configuration
import Control
import Platform

extension Command {
  static let pause = Command(
    name: "pause", summary: "Stop polling a feed, or have a sink's records wait.", operands: ["NAME"],
    flags: [.feed, .sink, .json, .socket],
    details: "It is stored, so it lasts until resume, also across restarts. The program need not be running.",
    examples: ["scheduler pause headlines", "scheduler pause chat --sink"]
  ) { arguments, environment throws(Exit) in
    try send(PauseRequest(), arguments, environment)
  }

  static let resume = Command(
    name: "resume", summary: "Undo a pause.", operands: ["NAME"], flags: [.feed, .sink, .json, .socket],
    details: "It cannot undo `paused: true` in the configuration.", examples: ["scheduler resume headlines"]
  ) { arguments, environment throws(Exit) in
    try send(ResumeRequest(), arguments, environment)
  }

  private static func send<Request: PausingRequest & StateRequestHandler>(
    _ request: Request, _ arguments: Arguments, _ environment: CommandEnvironment
  ) throws(Exit) {
    let name = arguments.operands[0]
    let sender = try OrderSender(arguments, environment)
    let isSink = try namesASink(arguments, environment, configuration: sender.configuration)
    var request = request
    if isSink { request.sink = name } else { request.feed = name }
    let reply = try sender.send(request).reply
    guard !arguments.has(.json) else { return environment.print(reply.description) }
    environment.say("the \(isSink ? "sink" : "feed") \(name) is \(Request.pauses ? "paused" : "no longer paused")")
  }

  private static func namesASink(
    _ arguments: Arguments, _ environment: CommandEnvironment, configuration: Configuration?
  )
    throws(Exit) -> Bool
  {
    let name = arguments.operands[0]
    guard !(arguments.has(.feed) && arguments.has(.sink)) else { throw .misuse("give --feed or --sink, not both") }
    var feeds = configuration.map { $0.feeds.map(\.name) + $0.skippedFeeds } ?? []
    var sinks = configuration?.sinks.map(\.name) ?? []
    if configuration == nil {
      let status = try ControlClient.preferringPrivateSocket(arguments, environment).ask(StatusRequest())
      feeds = status["feeds"].object?.map(\.key) ?? []
      sinks = status["sinks"].object?.map(\.key) ?? []
    }
    if arguments.has(.feed) { sinks = [] }
    if arguments.has(.sink) { feeds = [] }
    switch (feeds.contains(name), sinks.contains(name)) {
    case (true, true): throw .misuse("'\(name)' is both a feed and a sink; add --feed or --sink")
    case (false, false):
      let kind = arguments.has(.feed) ? "feed" : arguments.has(.sink) ? "sink" : "feed or sink"
      throw .misuse("there is no \(kind) \(name.quoted)" + hint(for: name, among: feeds + sinks))
    case (_, let isSink): return isSink
    }
  }
}

extension Flag {
  fileprivate static let feed = Flag(name: "feed", help: "NAME is the feed, where a sink has the same name.")
  fileprivate static let sink = Flag(name: "sink", help: "NAME is the sink, where a feed has the same name.")
}
