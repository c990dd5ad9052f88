import Expressions
import Platform

/// The schemes of a protocol other than HTTP.
package protocol URLSchemes: Sendable {
  /// The scheme without TLS, and its usual port.
  static var plain: (name: String, port: Int) { get }
  /// The scheme with TLS, and its usual port.
  static var secure: (name: String, port: Int) { get }
}

/// An option that is the URL of a server which speaks another protocol than HTTP. Its templates are percent-encoded.
package struct ServerURL<Schemes: URLSchemes>: OptionValue {
  package let address: WebAddress
  private let isHostFromTemplate: Bool

  package static var optionType: OptionType { OptionType(.text) }

  package static func read(_ input: OptionInput) throws(OptionError) -> ServerURL? {
    var input = input
    var isHostFromTemplate = false
    if case .template(let template, _) = input.setting {
      input.setting = .template(template, .url)
      isHostFromTemplate = !template.fixesOrigin
    }
    guard let text = try input.json().text else { return nil }
    guard let address = WebAddress(text), [Schemes.plain.name, Schemes.secure.name].contains(address.scheme) else {
      throw OptionError(
        expected: "a URL that starts with \(Schemes.secure.name):// or \(Schemes.plain.name):// and a host")
    }
    return ServerURL(address: address, isHostFromTemplate: isHostFromTemplate)
  }

  package var isSecure: Bool { address.scheme == Schemes.secure.name }
  package var port: Int { address.port != 0 ? address.port : isSecure ? Schemes.secure.port : Schemes.plain.port }

  /// The scheme, host and port, which are no secret and so may stand in a message.
  package var origin: String {
    "\(address.scheme)://\(address.host.contains(":") ? "[\(address.host)]" : address.host):\(port)"
  }

  /// The user that is written before `@`.
  package var user: String? { userInfo.first.map { WebAddress.decode(String($0)) } }
  package var password: String? { userInfo.dropFirst().first.map { WebAddress.decode(String($0)) } }

  /// Fetched data must not choose the server, which gets the credentials and may be at a private address.
  package func checkHost(in context: PollContext) throws(FetchError) {
    guard isHostFromTemplate, context.isEachFetched else { return }
    throw FetchError(.limit, "url: with forEach.from, a template may not choose the host")
  }

  private var userInfo: [Substring] {
    address.userInfo?.split(separator: ":", maxSplits: 1, omittingEmptySubsequences: false) ?? []
  }
}

extension WebAddress {
  /// Whether the host is this machine, so that nothing that is sent to it crosses a network.
  package var isLoopback: Bool {
    ["localhost", "::1"].contains(host) || host.hasPrefix("127.") && !host.contains(where: \.isLetter)
  }
}
