import HTTPServer
import PluginKit
import Reading

/// The bodies of the requests that other services send to us.
package struct WebhookSource: ListeningSource {
  package static let name = "webhook"
  package static let summary = "Requests that a service sends to you, answered once they are stored"

  package struct Options: PluginOptions {
    @Option("The address and port. Feeds may share them.") var listen = ListenAddress(host: "127.0.0.1", port: 8090)
    @Option("The path that senders post to. By default, `/` and the feed's name.") var path: String?
    @Option("How a sender proves who it is. It is needed beyond loopback.") var verify: VerifyOptions?
    @MessageOptions(variables: []) var reading: ReadingOptions

    package init() {}

    package func validate() throws(OptionError) {
      guard listen.port != 0 else {
        throw OptionError("senders need a fixed port, so it cannot be 0", option: "listen")
      }
      guard listen.isLoopback || verify != nil else {
        throw OptionError("other machines can reach \(listen), so this feed needs 'verify'", option: "listen")
      }
      if let path, !path.hasPrefix("/") || path.contains(where: "?#".contains) {
        throw OptionError("expected a path that starts with / and has no query, such as /hooks/shop", option: "path")
      }
    }
  }

  private let options: Options

  package init(options: Options) { self.options = options }

  package var behavior: SourceBehavior { SourceBehavior(isIncremental: true, lifetime: .push, requests: 0) }

  package var address: String { Listener.key(of: options.listen) }

  package func path(ofFeed name: String) -> String { Listener.key(ofPath: WebAddress.decode(options.path ?? name)) }

  package func publisher(in context: PollContext) -> some Publisher<Page, FetchError> {
    let path = path(ofFeed: context.feed)
    return PushPublisher(in: context, canBeReplayed: false) { [options] outlet throws(FetchError) in
      try WebhookReceiver(options, path: path, to: outlet, in: context)
    }
  }
}
