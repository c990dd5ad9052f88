import Auth
import PluginKit
import Reading

/// The messages of a WebSocket server.
package struct WebSocket: SourcePlugin {
  package static let name = "websocket"
  package static let summary = "The messages of a WebSocket server"

  package struct Options: PluginOptions {
    @Option("The address: `wss://…` or `ws://…`.") var url: ServerURL<Schemes>
    @Option("Headers of the request that opens the connection.") var headers: Parameters?
    @Option("How to sign in.") var auth: AuthOption?
    @Option(TLSOptions.help) var tls: TLSOptions?
    @Option("Messages to send on each new connection. Text goes as it is, anything else as JSON.") var send: [JSON]?
    @Option(StreamedRequest.idleHelp) var idle = Duration.seconds(300)
    @MessageOptions(variables: []) var reading: ReadingOptions

    package init() {}

    package func validate() throws(OptionError) { try StreamedRequest.check(idle: idle) }
  }

  enum Schemes: URLSchemes {
    static let plain = (name: "ws", port: 80)
    static let secure = (name: "wss", port: 443)
  }

  private let options: Options

  package init(options: Options) { self.options = options }

  package var behavior: SourceBehavior { SourceBehavior(isIncremental: true, lifetime: .push) }

  package func publisher(in context: PollContext) -> some Publisher<Page, FetchError> {
    PushPublisher(in: context, canBeReplayed: false) { [options] outlet throws(FetchError) in
      try options.url.checkHost(in: context)
      return StreamedRequest(try WebSocketStream(options, in: context), idle: options.idle, to: outlet, in: context)
    }
  }
}
