/// What follows the headers of a reply to a request that `staysOpen`: an endless body, or another protocol after a 101.
///
/// Any thread may call it. Releasing it closes it.
package protocol OpenConnection: AnyObject, Sendable {
  /// Calls `then` once, on any thread, with the next bytes. No bytes mean that the other side has finished.
  ///
  /// Only one read may be under way. While none is, little is buffered, so a slow reader slows the sender down.
  func read(then: @escaping @Sendable (Result<[UInt8], FetchError>) -> Void)
  /// Sends bytes on a connection that has been upgraded. A failure shows in `read`.
  func write(_ bytes: [UInt8])
  func close()
}
