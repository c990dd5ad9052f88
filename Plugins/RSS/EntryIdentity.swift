import Hashing
import PluginKit

/// The parts of an entry from which its id is made.
///
/// The id is the guid, or else the link, or else a hash. Feeds misuse guids and links, so an id that different entries
/// of one reply share is replaced by the next choice.
struct EntryIdentity: Sendable {
  private let guid: String?
  private let url: String?
  private let title: String?
  private let date: Instant?
  private let isDatedByUpdate: Bool
  private let content: String?
  /// The address of the entry's only file, unless that is a picture.
  private let mediaFile: String?

  init(_ entry: Entry) {
    guid = entry.guid
    url = entry.url
    title = entry.title
    date = entry.publishedAt
    isDatedByUpdate = entry.isDatedByUpdate
    content = entry.content
    mediaFile = entry.enclosures.count == 1 && !entry.enclosures[0].isImage ? entry.enclosures[0].url : nil
  }

  /// The id of each entry of one reply.
  static func ids(of entries: [EntryIdentity]) -> [String] {
    let usual = entries.map { $0.guid ?? $0.url ?? $0.fallbackID }
    guard Set(usual.map { Digest(of: $0) }).count < usual.count else { return usual }

    let sharedGUIDs = shared(entries.map(\.guid), differingIn: entries.map(\.url))
    // Some feeds link every entry to their home page.
    let sharedLinks = shared(entries.map { $0.guid == nil ? $0.url : nil }, differingIn: entries.map(\.title))
    let ids = entries.map { entry in
      let guid = entry.guid.flatMap { sharedGUIDs.contains(ByteKey($0)) ? entry.url : $0 }
      return guid ?? entry.url.flatMap { sharedLinks.contains(ByteKey($0)) ? nil : $0 } ?? entry.fallbackID
    }
    let lastResorts = entries.map(\.lastResortID)
    let stillShared = shared(ids, differingIn: lastResorts)
    return zip(ids, lastResorts).map { stillShared.contains(ByteKey($0)) ? $1 : $0 }
  }

  /// The ids that the entry has when other entries do or do not share its guid or link, and the one that it had before
  /// its site moved between http and https.
  func otherIDs(than id: String) -> [OtherID] {
    let choices = [guid, url, fallbackID, lastResortID].compactMap { $0 }.filter { $0 != id }
    var others = choices.map { OtherID($0, needsSameContent: true) }
    for (scheme, other) in [("https:", "http:"), ("http:", "https:")] where id.hasPrefix(scheme) {
      others.append(OtherID(other + id.dropFirst(scheme.count), needsSameContent: false))
    }
    return others
  }

  /// The id of an entry without a guid or a link of its own. It leaves out the text where it can, so that an edit of
  /// the text is a change and not a new entry.
  private var fallbackID: String {
    if url == nil, let mediaFile { return mediaFile }
    let isNamed = title != nil && date != nil
    return Digest(of: [JSON(url), JSON(title), isNamed ? JSON(date?.unixSeconds) : JSON(content)] as JSON).hex
  }

  /// The id of an entry that shares both its guid and its link. Entries that differ only in their time of update are
  /// versions of one entry, and get the same id.
  private var lastResortID: String {
    let published = isDatedByUpdate ? nil : date?.unixSeconds
    let parts: JSON = [
      JSON(guid), JSON(url), JSON(title), JSON(published), JSON(mediaFile), JSON(title == nil ? content : nil),
    ]
    return Digest(of: parts).hex
  }

  /// The keys that several entries have although they differ in the other value.
  private static func shared(_ keys: [String?], differingIn values: [String?]) -> Set<ByteKey> {
    var lastValues: [ByteKey: String?] = [:]
    var shared = Set<ByteKey>()
    for case (let key?, let value) in zip(keys, values) {
      if let before = lastValues.updateValue(value, forKey: ByteKey(key)), before != value {
        shared.insert(ByteKey(key))
      }
    }
    return shared
  }
}
