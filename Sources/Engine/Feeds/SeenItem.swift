import Hashing
import Platform
import Streams

/// The row that is stored for each id that a feed has seen.
struct SeenItem: Equatable {
  /// A hash of the watched value.
  let watched: UInt64
  /// A hash of the `watch` that gave the value. After an edit of `watch`, the item counts as unchanged.
  let watch: Int
  /// Its place in the poll, by which removals are ordered.
  let place: Int
  /// A hash of the record that is kept with it, or 0 if none is kept.
  let content: UInt64
  /// Set if the last complete poll lacked it, but it may only have slipped between two pages.
  var wasMissed = false
  /// See `IdentityHints.sealedID`.
  let sealedID: String?

  init(_ item: HashedRecord, in feed: Feed, place: Int, sealedID: String?) {
    watched = item.watched.low
    watch = Int(feed.watchDigest & 0x7FF_FFFF)
    self.place = place
    self.sealedID = sealedID
    let isAllWatched = feed.definition.source.watch == nil
    content = !feed.keepsRecords ? 0 : isAllWatched ? watched : Digest(of: item.record.content).low
  }

  init(_ bytes: Bytes) {
    var reader = ByteReader(bytes)
    watched = reader.word() ?? 0
    watch = reader.number() ?? 0
    place = reader.number() ?? 0
    content = reader.word() ?? 0
    wasMissed = reader.flag()
    sealedID = reader.text()
  }

  /// Leaves out the last fields where they are empty, as they nearly always are.
  var bytes: Bytes {
    var bytes = Bytes()
    bytes.reserveCapacity(24)
    bytes.append(word: watched)
    bytes.append(number: watch)
    bytes.append(number: place)
    let hasRareFields = wasMissed || sealedID != nil
    if content != 0 || hasRareFields { bytes.append(word: content) }
    if hasRareFields {
      bytes.append(flag: wasMissed)
      bytes.append(text: sealedID)
    }
    return bytes
  }
}
