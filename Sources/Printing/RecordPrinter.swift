import Expressions
import Formats
import Platform
import Records

/// Turns records into the lines of a layout.
package struct RecordPrinter {
  /// How much of `data` a readable line shows in place of a title.
  private static let longestData = 200

  /// What stands before the first record, with its line end: the names of the columns, or nothing.
  package let header: Bytes
  private let layout: Layout
  private let isTerminal: Bool
  /// Whether a line is the record as it is stored, which needs no parsing.
  private let printsStoredJSON: Bool
  private var splicer = Splicer()

  package init(_ layout: Layout, isTerminal: Bool) {
    self.isTerminal = isTerminal
    if case .automatic = layout { self.layout = isTerminal ? .text(nil) : .ndjson } else { self.layout = layout }
    if case .ndjson = self.layout { printsStoredJSON = !isTerminal } else { printsStoredJSON = false }
    if case .csv(let columns) = layout {
      header = Bytes((CSV.line((columns ?? Column.usual).map { .string($0.name) }) + "\n").utf8)
    } else {
      header = []
    }
  }

  /// The record's line, with its line end. `time` is a template's `now`.
  package func line(for record: JSON, at time: Instant) throws(FetchError) -> Bytes {
    let text: String
    switch layout {
    case .automatic, .ndjson: text = record.description
    case .csv(let columns): text = CSV.line((columns ?? Column.usual).map { $0.value(in: record) })
    case .text(nil): text = Self.readable(record).printableLine
    case .text(let template?):
      do {
        text = try template.text(record, in: Scope(now: time)).printableLine
      } catch {
        throw FetchError(error)
      }
    }
    return Bytes((isTerminal ? text.printableLine : text).utf8) + [.newline]
  }

  /// A stored record's line, with its line end. It is the same each time, since `now` is when the record was stored.
  package func line(for record: SinkRecord) throws(FetchError) -> Bytes {
    printsStoredJSON
      ? record.line + [.newline] : try line(for: record.json(), at: Instant(unixMilliseconds: record.time))
  }

  /// Prints the first records, and flushes the buffer. It stops before a record that has no line, or whose line `keeps`
  /// rejects, and when a slow template is interrupted.
  /// - Parameter keeps: is given each record, and the count of the buffer's bytes with its line.
  package mutating func print(
    _ records: ArraySlice<SinkRecord>, to buffer: inout OutputBuffer, in context: SinkContext,
    while keeps: (SinkRecord, _ length: Int) -> Bool = { _, _ in true }
  ) throws(SystemError) -> SinkProgress {
    var progress = SinkProgress()
    var start = Bytes()
    for record in records {
      let rest: ArraySlice<UInt8>
      if printsStoredJSON {
        start.removeAll(keepingCapacity: true)
        splicer.appendStart(of: record, to: &start)
        rest = record.body
      } else {
        do throws(FetchError) {
          rest = try line(for: record).dropLast()
        } catch {
          progress.refusal = SinkRefusal(error)
          break
        }
      }
      guard keeps(record, buffer.count + start.count + rest.count + 1) else { break }
      try buffer.append(start, rest)
      progress.writtenThrough = record.seq
      if !printsStoredJSON, context.isInterrupted() { break }
    }
    try buffer.flush()
    return progress
  }

  private static func readable(_ record: JSON) -> String {
    let time = Instant(record["fetchedAt"])?.iso8601
    let change = record["change"].string.flatMap { $0 == Change.added.rawValue ? nil : "(\($0))" }
    return [time, record["stream"].string, change, headline(of: record), record["url"].string]
      .compactMap { $0 }.joined(separator: "  ")
  }

  private static func headline(of record: JSON) -> String? {
    let data = record["data"]
    if let feed = record["feed"].string {
      if record["kind"] == "error", let message = data["message"].string { return "\(feed): \(message)" }
      if record["kind"] == "health", let state = data["state"].string { return "\(feed): \(state)" }
    }
    if let title = record["title"].string ?? record["summary"].string { return title }
    guard data.object?.isEmpty == false else { return record["id"].string }
    let text = data.description.unicodeScalars
    let shown = String(text.prefix(longestData))
    return text.dropFirst(longestData).isEmpty ? shown : shown + "…"
  }
}
