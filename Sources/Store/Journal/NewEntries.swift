import Platform

/// Entries on their way into the journal.
///
/// Their bodies stand one after another in a few blocks. An array for each would be allocated on one thread and freed
/// on another, which costs more than writing the record.
package struct NewEntries: Sendable {
  struct Block: Sendable {
    /// The index of its first entry.
    var first: Int
    var bytes = Bytes()
    /// Where the first body starts. It is zero unless the block was made from a `LargeBody`.
    var start = 0
    /// Each entry's stream, and where its body ends in `bytes`.
    var entries: [(stream: String, end: Int)] = []

    /// Whether `bytes` is a whole `JournalChunk` before its compression.
    var isChunk: Bool { start > 0 }

    func hasRoom(forBodyOf size: Int) -> Bool { !isChunk && size <= bytes.capacity - bytes.count }

    func body(at place: Int) -> ArraySlice<UInt8> {
      bytes[(place == 0 ? start : entries[place - 1].end)..<entries[place].end]
    }
  }

  private static let blockSize = 64 << 10

  private(set) var blocks: [Block] = []
  /// The bytes of all bodies.
  package private(set) var size = 0
  private let expectedCount: Int

  /// - Parameter expectedCount: how many entries will probably be added, if that is known.
  package init(expectedCount: Int = 0) { self.expectedCount = expectedCount }

  /// One entry. It does not copy the body.
  package init(stream: String, body: LargeBody) {
    precondition(body.bytes.count == body.start + body.size, "a large body must have the size that it announced")
    self.init()
    blocks = [Block(first: 0, bytes: body.bytes, start: body.start, entries: [(stream, body.bytes.count)])]
    size = body.size
  }

  package mutating func append(stream: String, body: UnsafeRawBufferPointer) {
    if blocks.isEmpty || !blocks[blocks.count - 1].hasRoom(forBodyOf: body.count) { addBlock(forBodiesOf: body.count) }
    let last = blocks.count - 1
    blocks[last].bytes.append(contentsOf: body.assumingMemoryBound(to: UInt8.self))
    blocks[last].entries.append((stream, blocks[last].bytes.count))
    size += body.count
  }

  /// It copies no body.
  package mutating func append(contentsOf other: NewEntries) {
    let offset = count
    for var block in other.blocks {
      block.first += offset
      blocks.append(block)
    }
    size += other.size
  }

  /// Adds a block with room for the entries that are expected, or else for as many as there are already.
  private mutating func addBlock(forBodiesOf length: Int) {
    let coming = expectedCount > count ? expectedCount - count : count
    let room = Swift.max(length, Swift.min(coming * (length + length / 8), Self.blockSize))
    var block = Block(first: count)
    block.bytes.reserveCapacity(room)
    block.entries.reserveCapacity(room / Swift.max(length, 1) + 1)
    blocks.append(block)
  }
}

extension NewEntries: RandomAccessCollection, ExpressibleByArrayLiteral {
  package typealias Element = (stream: String, body: Bytes)

  package init(_ entries: [Element]) {
    self.init(expectedCount: entries.count)
    for entry in entries { append(entry) }
  }

  package init(arrayLiteral entries: Element...) { self.init(entries) }

  package var startIndex: Int { 0 }
  package var endIndex: Int {
    blocks.isEmpty ? 0 : blocks[blocks.count - 1].first + blocks[blocks.count - 1].entries.count
  }

  /// A copy of an entry. It searches the blocks, so it is for a page's entries, not for a whole batch.
  package subscript(index: Int) -> Element {
    guard let block = blocks.last(where: { $0.first <= index }) else { preconditionFailure("there is no such entry") }
    return (block.entries[index - block.first].stream, Bytes(block.body(at: index - block.first)))
  }

  package mutating func append(_ entry: Element) {
    entry.body.withUnsafeBytes { append(stream: entry.stream, body: $0) }
  }
}
