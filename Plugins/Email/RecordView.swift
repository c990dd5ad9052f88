import Platform
import PluginKit

/// A record as a mail shows it by default, in plain text and in HTML.
struct RecordView {
  private static let mostDetails = 50
  private static let longestDetail = 1000

  let title: String
  /// Nil unless it is http or https.
  private let link: String?
  /// What has happened, unless the record is simply new: `removed`, or an alert's state.
  private let state: String?
  private let summary: String?
  /// The lines of `diff`. For a record that has nothing else to show, those of `data`.
  private let details: [String]
  /// The records of a batch or a snapshot.
  private let items: [RecordView]

  init(_ record: JSON) { self.init(record, isInList: false) }

  private init(_ record: JSON, isInList: Bool) {
    let isList = record["kind"] == "batch" || record["kind"] == "snapshot"
    let members = isList ? record["data"]["items"].array : nil
    let name = record["stream"].text ?? record["feed"].text ?? ""
    let fallback = members.map { "\(name): \($0.count) \($0.count == 1 ? "item" : "items")" }
    title = (Self.filled(record["title"]) ?? fallback ?? "\(name): \(record["id"].text ?? "")").printableLine
    link = record["url"].string.flatMap { WebAddress($0)?.isHTTP == true ? $0.printableLine.withoutOuterSpace : nil }
    let change = record["change"] == "added" ? nil : record["change"].string
    state = record["kind"] == "alert" ? record["data"].object?["alert"]?["state"].string : change
    summary = isInList ? nil : Self.filled(record["summary"])
    items = isInList ? [] : (members ?? []).map { RecordView($0, isInList: true) }
    let changes = (record["diff"].array ?? []).flatMap(Self.lines)
    let hasText = [link, summary].contains { $0 != nil }
    let isBare = !isInList && members == nil && !hasText && changes.isEmpty
    let data = isBare ? record["data"].object ?? [:] : [:]
    details =
      changes
      + data.prefix(Self.mostDetails).map { "\($0.key): \($0.value.text ?? "")".shortened(to: Self.longestDetail) }
  }

  var text: String {
    let parts = [textHeading, summary ?? "", details.joined(separator: "\n")]
    let listed = items.map { ([$0.textHeading] + $0.details).joined(separator: "\n") }
    return (parts.filter { !$0.isEmpty } + listed).joined(separator: "\n\n") + "\n"
  }

  var html: String {
    var parts = ["<!DOCTYPE html>", "<html><body>", "<h2>\(htmlHeading)</h2>"]
    if let summary { parts.append("<p style=\"white-space: pre-wrap\">\(summary.escapedForHTML)</p>") }
    parts.append(htmlDetails)
    if !items.isEmpty {
      let listed: [String] = items.map { "<li>\($0.htmlHeading)\($0.htmlDetails)</li>" }
      parts.append("<ul>\n\(listed.joined(separator: "\n"))\n</ul>")
    }
    parts.append("</body></html>\n")
    return parts.filter { !$0.isEmpty }.joined(separator: "\n")
  }

  private var stateNote: String { state.map { " (\($0))" } ?? "" }
  private var textHeading: String { title + stateNote + (link.map { "\n" + $0 } ?? "") }

  private var htmlHeading: String {
    let words = title.escapedForHTML
    return (link.map { "<a href=\"\($0.escapedForHTML)\">\(words)</a>" } ?? words) + stateNote.escapedForHTML
  }

  private var htmlDetails: String {
    guard !details.isEmpty else { return "" }
    return "<pre style=\"white-space: pre-wrap\">\(details.joined(separator: "\n").escapedForHTML)</pre>"
  }

  private static func filled(_ value: JSON) -> String? { value.text.flatMap { $0.isEmpty ? nil : $0 } }

  private static func lines(ofChange change: JSON) -> [String] {
    let path = change["path"].text ?? ""
    if let lines = change["lines"].array, !lines.isEmpty { return [path + ":"] + lines.compactMap(\.text) }
    return ["\(path): \(change["from"].text ?? "(none)") → \(change["to"].text ?? "(none)")"]
  }
}

extension String {
  /// Safe between tags, and in an attribute that is in quotes.
  var escapedForHTML: String {
    let entities = [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;"), ("'", "&#39;")]
    return entities.reduce(Bytes(utf8)) { $0.replacing($1.0, by: $1.1) }.text
  }
}
