import Glibc
import Platform
import PluginKit

/// The host and port on which a server listens.
package struct ListenAddress: CustomStringConvertible, Sendable {
  package let host: String
  package let port: Int

  /// - Parameter host: a name or an IP address. An IPv6 address may stand in brackets.
  package init(host: String, port: Int) {
    self.host = host.filter { $0 != "[" && $0 != "]" }
    self.port = port
  }

  /// As in a URL: `127.0.0.1:8080` or `[::1]:8080`.
  package var description: String { "\(host.contains(":") ? "[\(host)]" : host):\(port)" }

  /// Whether only this machine can reach it.
  package var isLoopback: Bool { WebAddress("http://\(self)")?.isLoopback == true }

  /// Opens a listening socket. libmicrohttpd could do this too, but it would not say why it failed.
  func listen() throws(HTTPServerError) -> Int32 {
    var hints = addrinfo()
    hints.ai_socktype = Int32(SOCK_STREAM.rawValue)
    var found: UnsafeMutablePointer<addrinfo>?
    let status = getaddrinfo(host == "localhost" ? "127.0.0.1" : host, String(port), &hints, &found)
    guard status == 0, let address = found?.pointee else {
      throw HTTPServerError(description: "cannot listen on \(self): \(String(cString: gai_strerror(status)))")
    }
    defer { freeaddrinfo(found) }
    let listener = socket(
      address.ai_family, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue | SOCK_NONBLOCK.rawValue), 0)
    var isOn: Int32 = 1
    guard listener >= 0, setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &isOn, 4) == 0,
      bind(listener, address.ai_addr, address.ai_addrlen) == 0, Glibc.listen(listener, SOMAXCONN) == 0
    else {
      let error = SystemError("listen on \(self)")
      close(listener)
      throw HTTPServerError(description: error.description)
    }
    return listener
  }
}

/// As an option it is `HOST:PORT`. A port alone is on 127.0.0.1, and `:PORT` is on every interface.
extension ListenAddress: OptionValue {
  package static var optionType: OptionType { OptionType(.text) }

  package static func read(_ input: OptionInput) throws(OptionError) -> ListenAddress? {
    guard let written = try input.json().text else { return nil }
    let text = UInt16(written) != nil ? "127.0.0.1:" + written : written.hasPrefix(":") ? "0.0.0.0" + written : written
    guard let address = WebAddress("http://" + text), text.hasSuffix(":\(address.port)"), !text.contains("/") else {
      throw OptionError(expected: "an address and port, such as 127.0.0.1:8080")
    }
    return ListenAddress(host: address.host, port: address.port)
  }

  package var shown: JSON? { .string(description) }
}

/// Why a server could not be started.
package struct HTTPServerError: Error, CustomStringConvertible {
  package let description: String
}
