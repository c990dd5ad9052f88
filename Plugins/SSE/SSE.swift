import Auth
import PluginKit
import Reading

/// The events of a server-sent event stream.
package struct SSE: SourcePlugin {
  package static let name = "sse"
  package static let summary = "Server-sent events, resumed where they stopped"

  package struct Options: PluginOptions {
    @Option("The stream's address.", as: .url) var url: String
    @Option("Request headers.") var headers: Parameters?
    @Option("How to sign in.") var auth: AuthOption?
    @Option(TLSOptions.help) var tls: TLSOptions?
    @Option("The types of event to take. By default, all.") var events: [String]?
    @Option(StreamedRequest.idleHelp) var idle = Duration.seconds(300)
    @MessageOptions(variables: ["event"]) var reading: ReadingOptions

    package init() {}

    package func validate() throws(OptionError) { try StreamedRequest.check(idle: idle) }
  }

  private let options: Options

  package init(options: Options) { self.options = options }

  package var behavior: SourceBehavior { SourceBehavior(isIncremental: true, lifetime: .push) }

  package func publisher(in context: PollContext) -> some Publisher<Page, FetchError> {
    PushPublisher(in: context, canBeReplayed: true) { [options] outlet throws(FetchError) in
      StreamedRequest(try EventStream(options, in: context), idle: options.idle, to: outlet, in: context)
    }
  }
}
