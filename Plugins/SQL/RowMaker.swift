import Expressions
import Hashing
import PluginKit

/// What one record does to the table.
struct RowChange {
  /// A value for each of the sink's columns. In a removal, only those of the key are set.
  let values: [JSON]
  let isRemoval: Bool
  /// Whether the record is `added`, so that its row is most likely missing.
  let isAddition: Bool
  /// Nil in `append` mode.
  let key: Digest?
}

/// Turns records into rows.
struct RowMaker {
  private enum Source {
    case field(String)
    /// The `forEach` value as text, which is empty for a record without one, so that it can be part of a key.
    case each
    case expression(Expression)
  }

  private static let usualFields = [
    "seq", "stream", "feed", "plugin", "kind", "change", "id", "fetchedAt",
    "title", "url", "summary", "author", "image", "publishedAt", "tags", "data",
  ]
  private static let usualKey = ["stream", "feed", "each", "id"]

  let columns: [String]
  /// The places of the key's columns. Empty in `append` mode.
  let key: [Int]
  private let sources: [Source]

  init(_ options: SQLSink.Options) {
    if let own = options.columns?.all {
      columns = own.map(\.name)
      sources = own.map { .expression($0.expression) }
    } else {
      columns =
        Self.usualFields.map { $0.map { $0.isUppercase ? "_" + $0.lowercased() : String($0) }.joined() } + ["each"]
      sources = Self.usualFields.map(Source.field) + [.each]
    }
    var places: [Int] = []
    for name in options.mode == .mirror ? options.key ?? Self.usualKey : [] {
      if let place = columns.firstIndex(of: name), !places.contains(place) { places.append(place) }
    }
    key = places
  }

  func change(for record: SinkRecord) throws(FetchError) -> RowChange {
    let json = try record.json()
    let scope = record.scope
    let change = json["change"]
    let isRemoval = !key.isEmpty && change == "removed"
    var values = [JSON](repeating: .null, count: columns.count)
    for place in columns.indices where !isRemoval || key.contains(place) {
      values[place] = try value(at: place, of: json, in: scope)
    }
    if let place = key.first(where: { values[$0].isNull }) {
      throw FetchError(.expression, "columns.\(columns[place]): it is part of the key, but came out null")
    }
    return RowChange(
      values: values, isRemoval: isRemoval, isAddition: change == "added", key: digest(ofKey: key.map { values[$0] }))
  }

  /// The key of a record, even if one of its other columns fails.
  func key(of record: SinkRecord) -> Digest? {
    guard !key.isEmpty, let json = try? record.json() else { return nil }
    return try? digest(ofKey: key.map { try value(at: $0, of: json, in: record.scope) })
  }

  /// Whether two records that differ only in this field have different keys.
  func keyDepends(on field: String) -> Bool {
    let keys = ["a", "b"].map { name -> [JSON?] in
      var record: JSONObject = ["stream": "s", "feed": "f", "id": "1"]
      record[field] = .string(name)
      return key.map { try? value(at: $0, of: .object(record), in: Scope(now: 0)) }
    }
    return keys[0] != keys[1]
  }

  /// The values count as text, since the database converts `7` and `"7"` to the same.
  private func digest(ofKey values: [JSON]) -> Digest? {
    values.isEmpty ? nil : values.reduce(Digest.emptyList) { $0.followed(by: Digest(of: $1.text ?? "")) }
  }

  private func value(at place: Int, of record: JSON, in scope: Scope) throws(FetchError) -> JSON {
    switch sources[place] {
    case .field(let name): return record[name]
    case .each: return .string(record["each"].text ?? "")
    case .expression(let expression):
      do {
        let value = try expression.first(record, in: scope)
        if case .number(.double(let number)) = value, number.isNaN { return .null }
        return value
      } catch {
        throw FetchError(.expression, "columns.\(columns[place]): \(error)")
      }
    }
  }
}
