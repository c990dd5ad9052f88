import Platform
import PluginKit

/// The plugin of a `plugin.yaml` that has a `program`.
struct ProgramSource: SourcePlugin {
  /// The `plugin.yaml` has the name, the summary and the options.
  struct Options: PluginOptions {}

  static let name = "program"
  static let summary = ""
  static let runsPrograms = true

  fileprivate var command: [String] = []
  fileprivate var values: JSON = [:]
  fileprivate var idle = IdlePrograms()

  init(options: Options) {}

  func publisher(in context: PollContext) -> AnyPublisher<Page, FetchError> {
    let order = HostMessage.PollOrder(options: values, context: context)
    let limits = RunningProgram.Limits(context)
    return BlockingPoll.pages(in: context) { [folder = context.folder] poll throws(FetchError) in
      if let used = idle.take() {
        let conversation = Conversation(with: used, for: poll, limits: limits)
        // It may have chosen to exit after its last poll.
        if try conversation.begin(order) { return try finish(conversation) }
      }
      let process = try Subprocess.start(command, in: folder, keepsInputOpen: true)
      let program = RunningProgram(process, name: command.map(Path.name).prefix(2).joined(separator: " "))
      let conversation = Conversation(with: program, for: poll, limits: limits)
      guard try conversation.begin(order) else { throw conversation.earlyEnd }
      try finish(conversation)
    }
  }

  private func finish(_ conversation: Conversation) throws(FetchError) {
    defer { if conversation.isReusable { idle.keep(conversation.program) } else { conversation.program.end() } }
    try conversation.goOn()
  }
}

extension PluginType {
  /// A plugin without options of its own, which a `plugin.yaml` with a `program` fills in.
  package static var program: PluginType {
    var type = PluginType(ProgramSource.self)
    type.isProgram = true
    return type
  }

  /// This plugin, made to run a command that is sent the values of `options`.
  package func running(_ command: [String]) -> PluginType {
    var type = self
    type.make = { [options, idle = IdlePrograms()] input throws(OptionError) in
      var source = ProgramSource(options: ProgramSource.Options())
      source.command = command
      source.values = options.withDurationsInSeconds(try input.json())
      source.idle = idle
      return source
    }
    return type
  }
}

extension [OptionDeclaration] {
  /// The values of a `plugin.yaml`'s options, as its program or its `$options` gets them.
  package func withDurationsInSeconds(_ values: JSON) -> JSON {
    guard var members = values.object else { return values }
    for option in self {
      guard case .duration = option.shape, let microseconds = members[option.name]?.int else { continue }
      members[option.name] = JSON(seconds: .microseconds(microseconds))
    }
    return .object(members)
  }
}
