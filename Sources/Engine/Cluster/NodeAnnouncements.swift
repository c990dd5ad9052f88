import Hashing
import Platform
import PluginKit
import Store

/// What nodes tell each other besides their leases. It is kept in rows that every node reads at each heartbeat.
package struct NodeAnnouncements: Sendable {
  /// How often a node announces its names again.
  static let renewalInterval = Duration.seconds(60)
  /// Names stay for as long as the cursor of an absent node keeps records from being trimmed.
  private static let lifetimeOfNames = Duration.seconds(3600)
  private static let fingerprintKey = Bytes()

  /// The fingerprint of the configuration with which a node was last started or reloaded.
  private(set) var newestFingerprint: String?
  /// The names that the sinks of any node read. Every node journals them, whatever its own sinks are.
  private(set) var names: Set<String> = []

  package init(newestFingerprint: String? = nil) { self.newestFingerprint = newestFingerprint }

  init(in store: any Store) throws(StoreError) {
    for (key, row) in try store.scan(Tables.noticeboard, after: nil, limit: 10_000) {
      var reader = ByteReader(row.value)
      if key == Self.fingerprintKey {
        newestFingerprint = row.value.text
      } else {
        while let name = reader.counted() { names.insert(Bytes(name).text) }
      }
    }
  }

  static func announce(fingerprint: String, in store: any Store) throws(StoreError) {
    try store.update(Tables.noticeboard, key: fingerprintKey) { _ in Row(Bytes(fingerprint.utf8)) }
  }

  static func announce(names: Set<String>, in store: any Store, at now: Instant) throws(StoreError) {
    var value = Bytes()
    for name in names.sorted() { value.append(counted: name.utf8) }
    let key = Digest(of: names.sorted().joined(separator: "\n")).bytes
    let row = Row(value, expires: (now + lifetimeOfNames).unixMilliseconds)
    try store.update(Tables.noticeboard, key: key) { _ in row }
  }
}
