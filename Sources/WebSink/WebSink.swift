import Configuration
import Delivery
import HTTPServer
import Store

/// The `web` sink: a live page, server-sent events and metrics.
package final class WebSink: ServerPlugin, InputNamingSink, RecordCopier {
  package static let name = "web"
  package static let summary = "Serves a live page, server-sent events and metrics."

  package struct Options: PluginOptions {
    @Option("The address and port. 127.0.0.1:8080 by default.") var listen = ListenAddress(
      host: "127.0.0.1", port: 8080)
    @Secret("What clients must show. It is needed beyond loopback.") var token: String?
    @Option("How the page shows each input, by its name.") var inputs = InputFields()

    package init() {}

    /// An empty token, as from `${TOKEN:-}`, is none.
    var requiredToken: String? { token?.isEmpty == false ? token : nil }
  }

  package static func destination(of options: Options) -> SinkDestination? {
    .address(host: options.listen.host, port: options.listen.port)
  }

  package static func mistakes(in options: Options) -> [OptionMistake] {
    guard !options.listen.isLoopback, options.requiredToken == nil else { return [] }
    let message = "other machines can reach \(options.listen), so this sink needs a 'token'"
    return [OptionMistake(message, at: .value("listen"))]
  }

  package static func inputNames(in sink: ConfiguredSink) -> [String] {
    sink.options(of: Self.self).inputs.json.object?.map(\.key) ?? []
  }

  private let service: WebService

  package init(options: Options, names: [String], configuration: Configuration, context: ServerContext) throws {
    service = try WebService(
      host: options.listen.host, port: options.listen.port, token: options.requiredToken,
      inputFields: options.inputs.json, names: names, configuration: configuration, context: context)
  }

  package var clientCount: Int { service.clientCount }

  package func update(names: [String], configuration: Configuration) {
    service.update(names: names, configuration: configuration)
  }

  package func copyRecords() throws(StoreError) { try service.updateAtomFeeds() }

  package func stop() { service.stop() }
}
