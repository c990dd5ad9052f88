import Configuration
import Delivery

/// The `socket` sink, which serves records and control requests on a Unix socket.
package final class SocketSink: ServerPlugin {
  package static let name = "socket"
  package static let summary = "Serves records to local programs."
  package static let clientPathOption: String? = "path"

  package struct Options: PluginOptions {
    @Option("The socket's file.", as: .path) var path: String
    @Option("The socket's permissions, in octal. 0600 by default.") var mode: Permissions?

    package init() {}
  }

  struct Permissions: OptionValue {
    let bits: UInt32

    static var optionType: OptionType { OptionType(.text) }

    static func read(_ input: OptionInput) throws(OptionError) -> Permissions? {
      guard let text = try input.json().text else { return nil }
      guard let bits = UInt32(text.dropFirst(text.hasPrefix("0o") ? 2 : 0), radix: 8), bits <= 0o777 else {
        throw OptionError(expected: "permissions in octal, such as 0660")
      }
      return Permissions(bits: bits)
    }
  }

  package static func destination(of options: Options) -> SinkDestination? { .path(options.path) }

  private let service: SocketService

  package init(options: Options, names: [String], configuration: Configuration, context: ServerContext) throws {
    service = try SocketService(path: options.path, mode: options.mode?.bits ?? 0o600, names: names, context: context)
  }

  package var clientCount: Int { service.clientCount }
  package func update(names: [String], configuration: Configuration) { service.update(names: names) }
  package func stop() { service.stop() }
}
