import Hashing
import Platform

/// What is stored about an id that a feed has seen.
struct SeenItem: Equatable {
  /// A hash of the watched value.
  var watched: UInt64
  /// A hash of the `watch` that gave the value, in 27 bits. After an edit of `watch`, the item counts as unchanged.
  var watch: UInt32
  /// Its place in the poll, by which removals are ordered.
  var place: UInt32
  /// A hash of the record that is kept with it, or 0 if none is kept.
  var content: UInt64 = 0
  /// Set if the last complete poll lacked it, but it may only have slipped between two pages.
  var wasMissed = false
  /// See `IdentityHints.sealedID`.
  var sealedID: String?
}

/// An id, and what is stored about it.
struct StoredItem: Equatable {
  let id: Digest
  var seen: SeenItem

  /// The order in which removals are reported.
  static func inListOrder(_ first: StoredItem, _ second: StoredItem) -> Bool {
    (first.seen.place, first.id.low) < (second.seen.place, second.id.low)
  }
}

// A row of its own is used for an id that has left its feed. Format 1 of the state also used one for each present id.
extension SeenItem {
  init(row bytes: Bytes) {
    var reader = ByteReader(bytes)
    watched = reader.word() ?? 0
    watch = UInt32(clamping: reader.number() ?? 0)
    place = UInt32(clamping: reader.number() ?? 0)
    content = reader.word() ?? 0
    sealedID = reader.text()
  }

  /// Leaves out the last fields where they are empty, as they nearly always are.
  var row: Bytes {
    var bytes = Bytes()
    bytes.reserveCapacity(24)
    bytes.append(word: watched)
    bytes.append(number: Int(watch))
    bytes.append(number: Int(place))
    if content != 0 || sealedID != nil { bytes.append(word: content) }
    if sealedID != nil { bytes.append(text: sealedID) }
    return bytes
  }
}

// Many items in one row: their count, five little-endian words for each, and then each sealed id after its place.
extension [StoredItem] {
  private static let wordsAnItem = 5
  private static let missedBit: UInt64 = 1 << 31

  init(packed bytes: Bytes) {
    self = bytes.withUnsafeBytes { raw in
      func word(_ place: Int) -> UInt64 {
        UInt64(littleEndian: raw.loadUnaligned(fromByteOffset: place * 8, as: UInt64.self))
      }
      guard raw.count >= 8 else { return [] }
      let count = Swift.min(Int(clamping: word(0)), (raw.count / 8 - 1) / Self.wordsAnItem)
      return (0..<count).map { place in
        let start = 1 + place * Self.wordsAnItem
        let small = word(start + 4)
        let seen = SeenItem(
          watched: word(start + 2), watch: UInt32(small & (Self.missedBit - 1)), place: UInt32(small >> 32),
          content: word(start + 3), wasMissed: small & Self.missedBit != 0)
        return StoredItem(id: Digest(high: word(start), low: word(start + 1)), seen: seen)
      }
    }
    guard bytes.count > sizeOfWords else { return }
    var reader = ByteReader(Bytes(bytes[sizeOfWords...]))
    while let place = reader.number(), indices.contains(place) { self[place].seen.sealedID = reader.text() }
  }

  var packed: Bytes {
    var sealedIDs = Bytes()
    var bytes = Bytes(repeating: 0, count: sizeOfWords)
    bytes.withUnsafeMutableBytes { raw in
      var offset = 0
      func append(_ word: UInt64) {
        raw.storeBytes(of: word.littleEndian, toByteOffset: offset, as: UInt64.self)
        offset += 8
      }
      append(UInt64(count))
      for (place, item) in enumerated() {
        append(item.id.high)
        append(item.id.low)
        append(item.seen.watched)
        append(item.seen.content)
        append(UInt64(item.seen.place) << 32 | UInt64(item.seen.watch) | (item.seen.wasMissed ? Self.missedBit : 0))
        guard let sealedID = item.seen.sealedID else { continue }
        sealedIDs.append(number: place)
        sealedIDs.append(text: sealedID)
      }
    }
    bytes += sealedIDs
    return bytes
  }

  private var sizeOfWords: Int { 8 * (1 + count * Self.wordsAnItem) }
}
