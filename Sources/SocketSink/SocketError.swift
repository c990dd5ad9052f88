/// Why a socket cannot be opened, read or written.
package struct SocketError: Error, CustomStringConvertible {
  package let description: String
  /// Whether the other side has closed the connection.
  package let isHangUp: Bool

  init(_ description: String, isHangUp: Bool = false) {
    self.description = description
    self.isHangUp = isHangUp
  }
}
