import CLZ4
import Platform

/// Consecutive entries of one commit, compressed together: one row of the journal.
///
/// A row for each record would cost more than everything else that is done with the record.
package struct JournalChunk: Sendable {
  /// The streams that have an entry here. They are not compressed, so that a reader can skip the chunk.
  package let streams: [String]
  package let count: Int
  /// The length of `packed` once decompressed.
  package let size: Int
  /// An LZ4 block that holds, for each entry, its place in `streams` and its counted body.
  package let packed: Bytes

  /// LZ4 looks back 64 KB, so a longer chunk would compress no better.
  private static let usualSize = 64 << 10
  /// On records of prose, this takes less than half the time of LZ4's default, for a sixth more space.
  private static let acceleration: Int32 = 8

  package init(streams: [String], count: Int, size: Int, packed: Bytes) {
    self.streams = streams
    self.count = count
    self.size = size
    self.packed = packed
  }

  /// Cuts entries into chunks.
  package static func pack(_ entries: NewEntries) throws(StoreError) -> [JournalChunk] {
    var chunks: [JournalChunk] = []
    var plain = Bytes()
    var streams: [String] = []
    var places: [String: Int] = [:]
    var place = 0
    var count = 0
    func endChunk() throws(StoreError) {
      chunks.append(JournalChunk(streams: streams, count: count, size: plain.count, packed: try compress(plain)))
      plain.removeAll(keepingCapacity: true)
      streams = []
      places = [:]
      count = 0
    }
    for block in entries.blocks {
      if block.isChunk {
        if count > 0 { try endChunk() }
        let packed = try compress(block.bytes)
        chunks.append(
          JournalChunk(streams: [block.entries[0].stream], count: 1, size: block.bytes.count, packed: packed))
        continue
      }
      var start = 0
      for (stream, end) in block.entries {
        // Most entries follow one of the same stream, which saves hashing the name.
        if streams.isEmpty || streams[place] != stream {
          place = places[stream] ?? streams.count
          if place == streams.count {
            places[stream] = place
            streams.append(stream)
          }
        }
        plain.append(number: place)
        plain.append(number: end - start)
        block.bytes.withUnsafeBufferPointer { plain += UnsafeBufferPointer(rebasing: $0[start..<end]) }
        start = end
        count += 1
        if plain.count >= usualSize { try endChunk() }
      }
    }
    if count > 0 { try endChunk() }
    return chunks
  }

  /// The entries, given the `seq` of the last; nil if the chunk is damaged.
  package func entries(through last: Int, time: Int) -> [JournalEntry]? {
    guard (1...Self.usualSize).contains(count), last >= count, let plain = decompress() else { return nil }
    var reader = ByteReader(plain)
    var entries: [JournalEntry] = []
    entries.reserveCapacity(count)
    for seq in last - count + 1...last {
      guard let place = reader.number(), streams.indices.contains(place), let body = reader.counted() else {
        return nil
      }
      entries.append(JournalEntry(seq: seq, stream: streams[place], time: time, body: body))
    }
    return reader.rest.isEmpty ? entries : nil
  }

  /// Names of streams as one column.
  package static func encode(streams: [String]) -> Bytes {
    streams.reduce(into: []) { $0.append(counted: $1.utf8) }
  }

  package static func decode(streams bytes: Bytes) -> [String] {
    var reader = ByteReader(bytes)
    var names: [String] = []
    while let name = reader.counted() { names.append(String(decoding: name, as: UTF8.self)) }
    return names
  }

  private static func compress(_ plain: Bytes) throws(StoreError) -> Bytes {
    let room = LZ4_compressBound(Int32(clamping: plain.count))
    guard room > 0 else { throw StoreError(.full, "a record of \(plain.count) bytes is too large for the journal") }
    // `room` is about twice what is usually needed, so the result is copied into an array of its own size.
    return withUnsafeTemporaryAllocation(byteCount: Int(room), alignment: 1) { packed in
      let target = packed.baseAddress?.assumingMemoryBound(to: CChar.self)
      let count = Int(LZ4_compress_fast(plain, target, Int32(plain.count), room, acceleration))
      return Bytes(UnsafeRawBufferPointer(rebasing: packed[..<count]))
    }
  }

  private func decompress() -> Bytes? {
    // LZ4 shrinks nothing by more than 255 times; a larger size would only make us reserve memory for rubbish.
    guard size > 0, size / 255 <= packed.count, let room = Int32(exactly: size) else { return nil }
    let plain = Bytes(unsafeUninitializedCapacity: size) { plain, count in
      let target = UnsafeMutableRawPointer(plain.baseAddress)?.assumingMemoryBound(to: CChar.self)
      count = max(0, Int(LZ4_decompress_safe(packed, target, Int32(clamping: packed.count), room)))
    }
    return plain.count == size ? plain : nil
  }
}

extension Batch {
  /// Roughly the bytes that the batch takes in a store, given its entries as chunks.
  package func storedSize(with chunks: [JournalChunk]) -> Int {
    rows.values.reduce(0) { $0 + $1.size } + chunks.reduce(0) { $0 + 64 + $1.packed.count }
  }
}

extension JournalEntry {
  /// This entry as a chunk of its own, so that a stream's newest entry can stay when its chunk is trimmed.
  package func alone() throws(StoreError) -> JournalChunk { try JournalChunk.pack([(stream, Bytes(body))])[0] }

  /// A copy that does not keep its whole chunk in memory.
  package func detached() -> JournalEntry { JournalEntry(seq: seq, stream: stream, time: time, body: Bytes(body)[...]) }
}

extension JournalSlice {
  /// Adds a chunk's entries after `through`, taking their bytes from `room`. Returns false when no room is left.
  package mutating func take(_ chunk: [JournalEntry], of streams: Set<String>?, room: inout Int) -> Bool {
    for entry in chunk where entry.seq > through {
      through = entry.seq
      guard streams?.contains(entry.stream) ?? true else { continue }
      entries.append(entry)
      room -= min(room, entry.body.count + 1)
      if room == 0 { return false }
    }
    return true
  }
}
