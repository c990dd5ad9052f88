import Configuration
import Hashing
import Platform
import Store

/// A page as a worker hands it to the engine. Its items are masked, filtered and hashed, so that the engine has only to
/// compare them.
struct HashedPage: Sendable {
  struct Hashes: Sendable {
    let id: Digest
    let watched: Digest
  }

  /// The parts that are costly to free. They are in a box, so that the engine can have a worker empty it.
  /// One thread at a time uses the box: first the poll's worker, then the engine, and then another worker.
  final class Contents: @unchecked Sendable {
    /// One for each item, or none if the job's `pageForm` is `.journalBodies`.
    var records: [Record] = []
    /// Each record as the journal keeps it, or none if the job's `pageForm` is `.records`.
    var entries = NewEntries()
    /// By the item's place. An item whose hints are empty has no entry.
    var hints: [Int: IdentityHints] = [:]

    func removeAll() {
      records = []
      entries = NewEntries()
      hints = [:]
    }
  }

  /// One for each item.
  var hashes: [Hashes] = []
  let contents = Contents()
  /// The faults of single items.
  var errors: [FetchError] = []
  var warnings: [String] = []
  /// How many items the source gave, before the feed's `filter`.
  var itemCount = 0
  /// If the page has a checkpoint: the source's memory with that cursor and the page's position.
  var checkpoint: SourceMemory?
  var receipt: PageReceipt?

  /// An item's record, optionally with another id. If the worker has kept only its bytes, it is read back from them.
  func record(at index: Int, id: String? = nil) -> Record {
    var record = contents.records.isEmpty ? Record(journalBody: contents.entries[index].body) : contents.records[index]
    if let id { record[.id] = .string(id) }
    return record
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

  /// A masked id with a suffix, which tells it from another id that differs only in a secret.
  static func id(_ maskedID: String, distinguishedBy sealedID: String) -> String {
    "\(maskedID)#\(Digest(of: sealedID).hex.prefix(8))"
  }
}
