import Platform

/// The body of a very large entry, built in the form in which the journal compresses it: as a `JournalChunk` of its own.
///
/// An ordinary body is copied twice on its way there. For a batch of 100 MB, each copy would take 100 MB of fresh memory.
package struct LargeBody {
  let size: Int
  /// Where the body starts in `bytes`.
  let start: Int
  /// A chunk of one entry: the index of its stream in the chunk's `streams`, which is 0; the body's size; the body.
  private(set) var bytes = Bytes()

  /// - Parameter size: exactly as many bytes as will be appended.
  package init(size: Int) {
    self.size = size
    bytes.append(number: 0)
    bytes.append(number: size)
    start = bytes.count
    bytes.reserveCapacity(start + size)
  }

  package mutating func append(_ piece: UnsafeRawBufferPointer) {
    bytes.append(contentsOf: piece.assumingMemoryBound(to: UInt8.self))
  }
}
