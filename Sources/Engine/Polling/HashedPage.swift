import Configuration
import Hashing
import Streams

/// A page as a worker hands it to the engine: its items are masked, filtered and hashed.
struct HashedPage: Sendable {
  var sightings: [HashedRecord] = []
  /// The faults of single items.
  var errors: [FetchError] = []
  var warnings: [String] = []
  /// By place in `sightings`. Most items have none.
  var histories: [Int: ItemHistory] = [:]

  /// Gives a suffix to each id that equals an earlier one only because their secrets are masked.
  /// This serves dependent calls. For a feed, `ChangeDetector` does it, so that the suffix stays with the same item.
  mutating func separateIDsThatMaskingMerged() {
    var firstSealedIDs: [Digest: String] = [:]
    for place in histories.keys.sorted() {
      guard let sealedID = histories[place]?.sealedID else { continue }
      let item = sightings[place]
      let first = firstSealedIDs[item.id] ?? sealedID
      firstSealedIDs[item.id] = first
      if first != sealedID { sightings[place] = item.distinguished(bySealedID: sealedID) }
    }
  }
}

/// What change detection needs, besides the id, to recognize an item that it has seen before.
struct ItemHistory: Sendable {
  /// Set if the id holds a secret: the id with a short hash in place of each secret.
  var sealedID: String?
  /// The hashes that the first release stored for this item, if it read or masked the item differently.
  var former: (id: Digest, watched: Digest)?

  var isEmpty: Bool { sealedID == nil && former == nil }
}

extension HashedRecord {
  func with(id: String) -> HashedRecord {
    var record = record
    record[.id] = .string(id)
    return HashedRecord(record, id: Digest(of: id), watched: watched)
  }

  /// The item with a suffix on its id, which tells it from another whose id differs only in a secret.
  func distinguished(bySealedID sealedID: String) -> HashedRecord {
    with(id: "\(record.id)#\(Digest(of: sealedID).hex.prefix(8))")
  }
}
