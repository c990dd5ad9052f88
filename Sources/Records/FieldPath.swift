/// A field of a record that `map` or `replaceError` may set: `title`, `data`, `data.price`.
package struct FieldPath: Equatable, Sendable, CustomStringConvertible {
  package static let settable: [Record.Field] = [
    .kind, .id, .title, .url, .summary, .author, .image, .publishedAt, .tags, .data,
  ]

  package let field: Record.Field
  /// The way into `data`.
  package let keys: [String]

  /// Nil unless it names a settable field, or a place in `data`.
  package init?(_ text: String) {
    let parts = text.split(separator: ".", omittingEmptySubsequences: false).map(String.init)
    guard let field = Self.settable.first(where: { $0.name.looseName == parts[0].looseName }),
      parts.count == 1 || field == .data, !parts.contains("")
    else { return nil }
    self.field = field
    keys = Array(parts.dropFirst())
  }

  package var description: String { ([field.name] + keys).joined(separator: ".") }
}

extension Record {
  /// Sets a field, bringing the value to the field's type so that every record keeps one shape.
  package mutating func set(_ path: FieldPath, to value: JSON) {
    switch path.field {
    case .data where !path.keys.isEmpty: Self.set(&self[.data], at: path.keys[...], to: value)
    case .data: self[.data] = value.object != nil ? value : ["value": value]
    case .tags: self[.tags] = .array((value.array ?? [value]).compactMap { $0.text.map(JSON.string) })
    case .publishedAt: self[.publishedAt] = JSON(Instant(value)?.iso8601)
    case .id, .kind: if let text = value.text { self[path.field] = .string(text) }
    default: self[path.field] = JSON(value.text)
    }
  }

  private static func set(_ target: inout JSON, at keys: ArraySlice<String>, to value: JSON) {
    guard let key = keys.first else {
      target = value
      return
    }
    var members = target.object ?? [:]
    target = .null
    var inner = members[key] ?? .null
    set(&inner, at: keys.dropFirst(), to: value)
    members[key] = inner
    target = .object(members)
  }
}
