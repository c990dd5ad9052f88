import Hashing
import PluginKit
import Records

/// An item of a page on its way through change detection.
struct PageItem {
  /// Its place in the page.
  let index: Int
  let watched: UInt64
  private(set) var id: Digest
  /// The id under which it is stored and emitted, if that is not its own.
  private(set) var newID: String?
  /// The id under which the first release stored it, if there is such a row and none under `id`.
  var formerID: Digest?
  /// The hash that the first release stored for the same value, if that differs.
  var formerWatched: UInt64?
  var sealedID: String?

  init(index: Int, hashes: HashedPage.Hashes) {
    self.index = index
    id = hashes.id
    watched = hashes.watched.low
  }

  func hasValue(of seen: SeenItem) -> Bool { seen.watched == watched || seen.watched == formerWatched }

  mutating func rename(to newID: String) {
    self.newID = newID
    id = Digest(of: newID)
  }
}

/// Decides which stored id an item is, where its own id does not settle that.
struct ItemIdentifier {
  private let configuredSecrets: Secrets
  /// The `otherIDs` that items of this poll have taken, by their own id and value. A repeated item takes the same.
  private var takenIDs: [Digest: String] = [:]
  /// The ids and sealed ids of the current page. They are collected when they are first needed.
  private var pageIDs: Set<Digest>?
  private var pageSealedIDs: Set<String>?

  init(configuredSecrets: Secrets) { self.configuredSecrets = configuredSecrets }

  mutating func beginPage() {
    pageIDs = nil
    pageSealedIDs = nil
  }

  mutating func identify(_ item: inout PageItem, of page: HashedPage, by hints: IdentityHints, in ids: inout SeenIDs) {
    item.formerWatched = hints.former?.watched.low
    item.sealedID = hints.sealedID
    if let sealedID = hints.sealedID {
      separate(&item, of: page, sealedID: sealedID, in: &ids)
    } else if let otherIDs = hints.otherIDs {
      match(&item, of: page, withOneOf: otherIDs, in: &ids)
    }
    guard let formerID = hints.former?.id, formerID != page.hashes[item.index].id, ids.find(item.id) == nil else {
      return
    }
    if unclaimedItem(formerID, on: page, in: &ids) != nil { item.formerID = formerID }
  }

  /// Gives an item that seems new or changed the first of its other ids under which it has been seen.
  private mutating func match(
    _ item: inout PageItem, of page: HashedPage, withOneOf otherIDs: OtherIDs, in ids: inout SeenIDs
  ) {
    let own = ids.find(item.id).flatMap { $0.isMet ? nil : $0.seen }
    if let own, item.hasValue(of: own) { return }
    let idAndValue = item.id.followed(by: page.hashes[item.index].watched)
    if let id = takenIDs[idAndValue] { return item.rename(to: id) }
    for other in otherIDs() where own == nil || other.needsSameContent {
      guard let seen = unclaimedItem(Digest(of: other.id), on: page, in: &ids),
        !other.needsSameContent || item.hasValue(of: seen)
      else { continue }
      takenIDs[idAndValue] = other.id
      return item.rename(to: other.id)
    }
  }

  /// Keeps two items apart whose ids are the same once their secrets are masked.
  ///
  /// The masked id belongs to the first item that had it, which keeps it when the secret in it is replaced.
  private mutating func separate(_ item: inout PageItem, of page: HashedPage, sealedID: String, in ids: inout SeenIDs) {
    let stored = ids.find(item.id)
    guard stored?.seen.sealedID != sealedID else { return }
    let maskedID = page.record(at: item.index).id
    let longID = IdentityHints.id(maskedID, distinguishedBy: sealedID)
    if ids.find(Digest(of: longID)) != nil { return item.rename(to: longID) }
    guard let stored, let owner = stored.seen.sealedID else { return }
    if pageSealedIDs == nil { pageSealedIDs = Set(page.contents.hints.values.compactMap(\.sealedID)) }
    let isOwnerAnotherItem =
      stored.isMet || pageSealedIDs?.contains(owner) == true
      || configuredSecrets.masked(configuredSecrets.unsealed(.string(owner))) == .string(maskedID)
    if isOwnerAnotherItem { item.rename(to: longID) }
  }

  /// What is stored about an id, unless that id belongs to an item of this page or of an earlier page of this poll.
  private mutating func unclaimedItem(_ id: Digest, on page: HashedPage, in ids: inout SeenIDs) -> SeenItem? {
    guard let found = ids.find(id), !found.isMet else { return nil }
    if pageIDs == nil { pageIDs = Set(page.hashes.map(\.id)) }
    return pageIDs?.contains(id) == true ? nil : found.seen
  }
}
