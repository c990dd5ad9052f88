import Platform
import Store

extension SinkRecord {
  package init(_ entry: JournalEntry) {
    self.init(seq: entry.seq, stream: entry.stream, time: entry.time, body: entry.body)
  }
}

extension JournalEntry {
  /// The whole record as JSON, without a line end.
  package var line: Bytes { SinkRecord(self).line }

  /// The record as expressions read it.
  package func record() throws(FetchError) -> JSON { try SinkRecord(self).json() }
}

extension Splicer {
  package mutating func append(_ entry: JournalEntry, to bytes: inout Bytes) { append(SinkRecord(entry), to: &bytes) }
}
