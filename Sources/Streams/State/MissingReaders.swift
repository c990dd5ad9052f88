import Configuration
import Hashing
import Platform
import Store

/// The streams that have stopped reading a source during the last hour, as they do when a half-written file is saved.
/// The source's records are kept for such a stream, in case it comes back.
///
/// To notice this after a crash too, the store has a row that lists which stream reads which source.
final class MissingReaders {
  struct Link: Equatable {
    let stream: String
    let source: String
    /// The lane that the stream shared with others, if any. Keeping all its records there keeps their order.
    let sharedLane: String?
    /// The wall time at which the stream stopped reading the source. Nil while it reads it.
    var missingSince: Instant?
  }

  private static let owner = Owner(subject: Digest(of: "sources of streams").low, part: 0)
  private static let key = Bytes("links".utf8)

  private(set) var missing: [Link] = []
  /// The size of the records that have been kept since this list was last empty.
  var bytesKept = 0

  private unowned let host: any StreamHost
  private var present: [Link] = []
  /// In a cluster, one node writes the row for all.
  private var writesRow = false

  init(host: any StreamHost) { self.host = host }

  /// The wall time at which the next stream is given up.
  var nextExpiry: Instant? { missing.compactMap(\.missingSince).min().map { $0 + StepStateIndex.gracePeriod } }

  func contains(stream: String, source: String) -> Bool {
    missing.contains { $0.stream == stream && $0.source == source }
  }

  func update(for streams: [StreamDefinition], lanes: [String: Lane], renames: [String: String], writesRow: Bool) {
    self.writesRow = writesRow
    let sources = Dictionary(streams.map { ($0.name, Set($0.sources)) }) { first, _ in first }
    let stored = Self.links(stored: table[Self.key] ?? [])
    present = streams.flatMap { stream in
      stream.sources.map { Link(stream: stream.name, source: $0, sharedLane: lanes[stream.name]?.name) }
    }
    let renamed = stored.map { link in
      Link(
        stream: renames[link.stream] ?? link.stream, source: renames[link.source] ?? link.source,
        sharedLane: link.sharedLane.map { renames[$0] ?? $0 }, missingSince: link.missingSince)
    }
    missing = renamed.filter { sources[$0.stream]?.contains($0.source) != true }.compactMap { link in
      var link = link
      if link.missingSince == nil, host.hasReloaded { link.missingSince = host.now }
      return link.missingSince.map(hasExpired) == false ? link : nil
    }
    if stored != present + missing { save() }
  }

  /// Gives up the streams that have been missing for the whole grace period, or all of them.
  func giveUp(all: Bool) {
    missing.removeAll { all || $0.missingSince.map(hasExpired) != false }
    save()
  }

  func clockStepped(by step: Duration) {
    guard !missing.isEmpty else { return }
    for index in missing.indices { missing[index].missingSince? += step }
    save()
  }

  private var table: StateTable { StateTable(Self.owner, in: host.bufferedStore) }

  private func hasExpired(_ since: Instant) -> Bool { since + StepStateIndex.gracePeriod <= host.now }

  private func save() {
    if missing.isEmpty { bytesKept = 0 }
    guard writesRow else { return }
    var bytes = Bytes()
    for link in present + missing {
      for name in [link.stream, link.source, link.sharedLane ?? ""] { bytes.append(counted: name.utf8) }
      bytes.append(counted: link.missingSince.map { Bytes(numbers: $0.unixMicroseconds) } ?? [])
    }
    table[Self.key] = bytes.isEmpty ? nil : bytes
  }

  private static func links(stored: Bytes) -> [Link] {
    var links: [Link] = []
    var reader = ByteReader(stored)
    while let stream = reader.counted(), let source = reader.counted(), let lane = reader.counted(),
      let time = reader.counted()
    {
      var time = ByteReader(Array(time))
      links.append(
        Link(
          stream: Array(stream).text, source: Array(source).text, sharedLane: lane.isEmpty ? nil : Array(lane).text,
          missingSince: time.number().map(Instant.init(unixMicroseconds:))))
    }
    return links
  }
}
