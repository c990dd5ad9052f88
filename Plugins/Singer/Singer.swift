import Platform
import PluginKit
import Programs

/// The records of a Singer tap.
package struct Singer: SourcePlugin {
  package static let name = "singer"
  package static let summary = "The records of a Singer tap"
  package static let runsPrograms = true

  package struct Options: PluginOptions {
    @Option("The tap and its arguments. No shell reads them.") var command: [String]
    @Option("The tap's settings, which it gets as the file of `--config`.", as: OptionType(.dictionary(.json)))
    var config: JSON?
    @Option("The streams to read. By default, all.") var streams: [String]?
    @Option("Variables to add to the tap's environment.") var env: Parameters?

    package init() {}

    package func validate() throws(OptionError) {
      guard command.first?.isEmpty == false else { throw OptionError("it needs a program", option: "command") }
      guard streams?.isEmpty != true else { throw OptionError("name a stream, or leave it out", option: "streams") }
    }
  }

  private let options: Options

  package init(options: Options) { self.options = options }

  package var behavior: SourceBehavior {
    var behavior = SourceBehavior(isIncremental: true, requests: 0)
    behavior.repeatsIDs = true
    return behavior
  }

  package func publisher(in context: PollContext) -> AnyPublisher<Page, FetchError> {
    let limits = RunningProgram.Limits(context)
    return BlockingPoll.pages(in: context) {
      [folder = context.folder, state = context.cursor] poll throws(FetchError) in
      let files = try PrivateFolder()
      defer { files.remove() }
      try TapRun(options: options, folder: folder, files: files, limits: limits, poll: poll).run(from: state)
    }
  }
}
