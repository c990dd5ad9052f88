import Configuration
import Expressions
import Formats
import Platform
import Store

/// Turns records into the lines of a `format`.
package struct RecordPrinter {
  private static let usualColumns = [
    "seq", "stream", "feed", "kind", "change", "id", "fetchedAt", "title", "url", "summary", "author", "image",
    "publishedAt", "tags", "data",
  ]
  /// How much of `data` a readable line shows in place of a title.
  private static let longestData = 200

  /// What stands before the first record, with its line end: the names of the columns, or nothing.
  package let header: Bytes
  private let layout: SinkDefinition.Layout
  private let columns: [[String]]
  private let isTerminal: Bool
  private var splicer = Splicer()

  package init(_ layout: SinkDefinition.Layout, isTerminal: Bool) {
    self.isTerminal = isTerminal
    if case .automatic = layout { self.layout = isTerminal ? .text(nil) : .ndjson } else { self.layout = layout }
    if case .csv(let chosen) = layout {
      let names = chosen ?? Self.usualColumns
      header = Bytes((CSV.line(names.map(JSON.string)) + "\n").utf8)
      columns = names.map(Self.keys)
    } else {
      (header, columns) = ([], [])
    }
  }

  /// The record's line, with its line end. `time` is a template's `now`.
  package func line(for record: JSON, at time: Instant) throws(FetchError) -> Bytes {
    let text: String
    switch layout {
    case .automatic, .ndjson: text = record.description
    case .csv: text = CSV.line(columns.map { Self.value(at: $0, in: record) })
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

  /// Appends an entry's line. It is the same each time, since `now` is the time of the commit.
  package mutating func append(_ entry: JournalEntry, to bytes: inout Bytes) throws(FetchError) {
    if case .ndjson = layout, !isTerminal {
      splicer.append(entry, to: &bytes)
      bytes.append(.newline)
    } else {
      bytes += try line(for: entry.record(), at: Instant(unixMilliseconds: entry.time))
    }
  }

  private static func keys(of column: String) -> [String] {
    var keys = column.split(separator: ".").map(String.init)
    if let field = Record.names.first(where: { $0.looseName == keys.first?.looseName }) { keys[0] = field }
    return keys
  }

  private static func value(at keys: [String], in record: JSON) -> JSON {
    keys.reduce(record) { value, key in value.array == nil ? value[key] : Int(key).map { value[$0] } ?? .null }
  }

  private static func readable(_ record: JSON) -> String {
    let time = Instant(record["fetchedAt"])?.iso8601
    let change = record["change"].string.flatMap { $0 == Change.added.rawValue ? nil : "(\($0))" }
    return [time, record["stream"].string, change, gist(of: record), record["url"].string]
      .compactMap { $0 }.joined(separator: "  ")
  }

  private static func gist(of record: JSON) -> String? {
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
