import Configuration
import Hashing
import Streams

/// A page as a worker hands it to the engine: its items are masked, filtered and hashed.
struct HashedPage: Sendable {
  var items: [HashedRecord] = []
  /// The faults of single items.
  var errors: [FetchError] = []
  var warnings: [String] = []
  /// By place in `items`. An item whose hints are empty has no entry.
  var hints: [Int: IdentityHints] = [:]

  /// The first hundred faults, and one that counts the rest, so that a broken file does not flood `errors`.
  var cappedErrors: [FetchError] {
    let most = 100
    guard errors.count > most + 1 else { return errors }
    let rest = FetchError(errors[most].kind, "\(errors.count - most) more items of this page could not be read")
    return errors[..<most] + [rest]
  }

  /// The page's warnings, and one about items that were left out because an earlier, different item has their id.
  func notices(withConflictingIDs ids: [String]) -> [String] {
    guard let id = ids.first else { return warnings }
    let others = ids.count > 1 ? " (\(ids.count) items of this page are left out like this)" : ""
    let notice = "different items have the id '\(id.shortenedForMessage)', so only the first is used\(others)"
    return warnings + [notice + "; choose a unique `id` under `fields`"]
  }

  /// Gives a suffix to each id that equals an earlier one only because their secrets are masked.
  /// This serves dependent calls. For a feed, `ChangeDetector` does it, so that the suffix stays with the same item.
  mutating func separateIDsThatMaskingMerged() {
    var firstSealedIDs: [Digest: String] = [:]
    for place in hints.keys.sorted() {
      guard let sealedID = hints[place]?.sealedID else { continue }
      let item = items[place]
      let first = firstSealedIDs[item.id] ?? sealedID
      firstSealedIDs[item.id] = first
      if first != sealedID { items[place] = item.distinguished(bySealedID: sealedID) }
    }
  }
}

/// What change detection needs, besides the id, to recognize an item that it has seen before.
struct IdentityHints: Sendable {
  /// The ids that the plugin says the item may have had in an earlier poll.
  var otherIDs: OtherIDs?
  /// Set if the id holds a secret: the id with a short hash in place of each secret.
  var sealedID: String?
  /// The hashes that the first release stored for this item, if it read or masked the item differently.
  var former: (id: Digest, watched: Digest)?

  var isEmpty: Bool { otherIDs == nil && sealedID == nil && former == nil }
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
