/// Why a socket cannot be opened, read or written.
package struct SocketError: Error, CustomStringConvertible {
  package let description: String

  init(_ description: String) { self.description = description }
}
