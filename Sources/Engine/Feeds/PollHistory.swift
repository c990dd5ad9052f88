import Platform
import PluginKit

/// The last polls of a feed, or of one of its values, for `status NAME`.
///
/// It is part of the instance's memory row and stays encoded, so that a poll only appends a few bytes.
struct PollHistory {
  static let length = 20
  private static let longestError = 500

  struct Entry {
    enum Outcome: Int {
      case ok, unchanged, failed
    }

    var beganAt: Instant
    var duration: Duration
    var outcome: Outcome
    var pages: Int
    var items: Int
    var records: Int
    var error: String?

    var json: JSONObject {
      [
        "at": .string(beganAt.iso8601Milliseconds), "outcome": .string(outcomeName), "pages": JSON(pages),
        "items": JSON(items), "records": JSON(records), "seconds": JSON(Double(duration.inMilliseconds) / 1000),
        "error": JSON(error),
      ]
    }

    private var outcomeName: String {
      switch outcome {
      case .ok: "ok"
      case .unchanged: "unchanged"
      case .failed: "failed"
      }
    }
  }

  private var count = 0
  /// The entries, oldest first. A failure is stored without its error if the next failure has the same.
  private var bytes = Bytes()

  init() {}

  init(from reader: inout ByteReader) {
    count = reader.number() ?? 0
    bytes = Bytes(reader.counted() ?? [])
  }

  func write(to row: inout Bytes) {
    row.append(number: count)
    row.append(counted: bytes)
  }

  /// About how many bytes `write` adds.
  var size: Int { bytes.count }

  /// Oldest first.
  var entries: [Entry] {
    var entries = storedEntries
    var laterError: String?
    for place in entries.indices.reversed() where entries[place].outcome == .failed {
      entries[place].error = entries[place].error ?? laterError
      laterError = entries[place].error
    }
    return entries
  }

  /// - Parameter cutoff: earlier polls are dropped, since the feed's other values have made enough later ones.
  mutating func add(_ entry: Entry, droppingBefore cutoff: Instant?) {
    var entry = entry
    if let error = entry.error {
      entry.error = String(String.UnicodeScalarView(error.unicodeScalars.prefix(Self.longestError)))
      dropLastError(ifEqualTo: entry.error)
    }
    dropOldest(before: cutoff)
    entry.write(to: &bytes)
    count += 1
  }

  private var storedEntries: [Entry] {
    var reader = ByteReader(bytes)
    var entries: [Entry] = []
    while let entry = Entry(from: &reader) { entries.append(entry) }
    return entries
  }

  private mutating func dropLastError(ifEqualTo error: String?) {
    var entries = storedEntries
    guard let last = entries.lastIndex(where: { $0.outcome == .failed }), entries[last].error == error else { return }
    entries[last].error = nil
    bytes = []
    for entry in entries { entry.write(to: &bytes) }
  }

  private mutating func dropOldest(before cutoff: Instant?) {
    guard count >= Self.length || cutoff != nil else { return }
    var reader = ByteReader(bytes)
    var kept = reader.rest
    while let oldest = Entry(from: &reader),
      count >= Self.length || oldest.beganAt.unixMilliseconds < cutoff?.unixMilliseconds ?? .min
    {
      count -= 1
      kept = reader.rest
    }
    bytes = []
    bytes.reserveCapacity(kept.count + 16)
    bytes += kept
  }
}

extension PollHistory.Entry {
  fileprivate init?(from reader: inout ByteReader) {
    guard let time = reader.number() else { return nil }
    beganAt = Instant(unixMilliseconds: time)
    duration = .milliseconds(reader.number() ?? 0)
    outcome = reader.number().flatMap { Outcome(rawValue: $0) } ?? .ok
    pages = reader.number() ?? 0
    items = reader.number() ?? 0
    records = reader.number() ?? 0
    error = reader.text()
  }

  fileprivate func write(to bytes: inout Bytes) {
    bytes.append(number: beganAt.unixMilliseconds)
    bytes.append(number: duration.inMilliseconds)
    bytes.append(number: outcome.rawValue)
    bytes.append(number: pages)
    bytes.append(number: items)
    bytes.append(number: records)
    bytes.append(text: error)
  }
}
