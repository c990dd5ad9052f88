import Platform

/// Gathers lines into writes of a size that stays in the processor's cache. A long line is written from where it is,
/// without a copy.
package struct OutputBuffer {
  /// Writes the pieces one after another. Together they end with a whole line.
  package typealias Write = (_ pieces: [ArraySlice<UInt8>]) throws(SystemError) -> Void

  private static let writeSize = 256 << 10

  /// How many bytes it has been given in all.
  package private(set) var count: Int
  private var bytes: Bytes
  private let write: Write

  /// - Parameter preamble: what comes before the first line.
  package init(preamble: Bytes, write: @escaping Write) {
    bytes = preamble
    count = preamble.count
    self.write = write
  }

  /// Adds a line that is given in two parts, and its line end.
  mutating func append(_ start: Bytes, _ rest: ArraySlice<UInt8>) throws(SystemError) {
    let length = start.count + rest.count + 1
    count += length
    if bytes.count + length > Self.writeSize { try flush() }
    guard length <= Self.writeSize else { return try write([start[...], rest, [.newline]]) }
    bytes += start
    bytes += rest
    bytes.append(.newline)
  }

  package mutating func flush() throws(SystemError) {
    guard !bytes.isEmpty else { return }
    try write([bytes[...]])
    bytes.removeAll(keepingCapacity: true)
  }
}
