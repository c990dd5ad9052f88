import Hashing
import Platform
import PluginKit
import Store

/// What nodes tell each other besides their leases, in rows that each reads at every beat.
struct NodeAnnouncements: Sendable {
  static let renewalPause = Duration.seconds(60)
  /// As long as the cursor of a node that is away keeps records from being trimmed.
  private static let lifeOfNames = Duration.seconds(3600)
  private static let newestKey = Bytes()

  /// The fingerprint of the configuration that a node was last started or reloaded with.
  private(set) var newest: String?
  /// The names that the sinks of any node read. Every node journals them, whatever its own sinks are.
  private(set) var names: Set<String> = []

  init() {}

  init(in store: any Store) throws(StoreError) {
    for (key, row) in try store.scan(Tables.noticeboard, after: nil, limit: 10_000) {
      var reader = ByteReader(row.value)
      if key == Self.newestKey {
        newest = row.value.text
      } else {
        while let name = reader.counted() { names.insert(Bytes(name).text) }
      }
    }
  }

  static func post(newest fingerprint: String, in store: any Store) throws(StoreError) {
    try store.update(Tables.noticeboard, key: newestKey) { _ in Row(Bytes(fingerprint.utf8)) }
  }

  static func post(names: Set<String>, in store: any Store, at now: Instant) throws(StoreError) {
    var value = Bytes()
    for name in names.sorted() { value.append(counted: name.utf8) }
    let key = Digest(of: names.sorted().joined(separator: "\n")).bytes
    try store.update(Tables.noticeboard, key: key) { _ in Row(value, expires: (now + lifeOfNames).unixMilliseconds) }
  }
}
