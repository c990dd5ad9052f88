import Configuration
import Hashing
import Platform
import Store

/// What the state knows of a feed besides its memory: a row of `Tables.catalog`. It outlasts the feed's entry in the file.
struct CatalogEntry: Equatable {
  var remember: Duration
  /// `FeedDefinition.idFingerprint` at the last start. The first release did not store it.
  var idFingerprint: UInt64?
  /// `FeedDefinition.fieldsFingerprint` at the last start.
  var fieldsFingerprint: UInt64?
  /// A hash of the feed's `watch` at the last start. Nil if it had none.
  var watchFingerprint: UInt64?
  /// Whether it may have a `ValueTable`.
  var hasValueTable: Bool
  /// Whether the program has run without the feed.
  var hasLeft = false

  init(_ feed: FeedDefinition) {
    remember = .milliseconds(feed.remember.inMilliseconds)
    idFingerprint = feed.idFingerprint.low
    fieldsFingerprint = feed.fieldsFingerprint.low
    watchFingerprint = feed.source.watch.map { Digest(of: $0.source).low }
    hasValueTable = feed.parent != nil
  }

  private init(_ bytes: Bytes) {
    var reader = ByteReader(bytes)
    remember = .milliseconds(reader.number() ?? 0)
    hasValueTable = reader.flag()
    hasLeft = reader.flag()
    idFingerprint = reader.word()
    fieldsFingerprint = reader.word()
    watchFingerprint = reader.word()
  }

  /// The entries by the feeds' names.
  static func all(in store: BufferedStore) -> [String: CatalogEntry] {
    var entries: [String: CatalogEntry] = [:]
    store.forEachRow(of: Tables.catalog) { key, row in entries[key.text] = CatalogEntry(row.value) }
    return entries
  }

  func save(as name: String, in store: BufferedStore) {
    var bytes = Bytes()
    bytes.append(number: remember.inMilliseconds)
    bytes.append(flag: hasValueTable)
    bytes.append(flag: hasLeft)
    if let idFingerprint { bytes.append(word: idFingerprint) }
    if let fieldsFingerprint { bytes.append(word: fieldsFingerprint) }
    if let watchFingerprint { bytes.append(word: watchFingerprint) }
    store.put(Tables.catalog, Bytes(name.utf8), Row(bytes))
  }
}
