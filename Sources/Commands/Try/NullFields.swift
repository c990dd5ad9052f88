import Configuration
import Expressions

/// Says why a field of a feed's records came out null in every one.
struct NullFields {
  private static let samples = 20

  /// The feed's `fields`.
  let fields: Setting?
  /// Whether the user maps items to records, rather than the plugin.
  let isMapped: Bool
  /// Whether `fields` holds CSS selectors, and not expressions.
  let hasSelectors: Bool
  private var unfilled: [Record.Field] = [.title, .url, .summary, .author, .image, .publishedAt]
  private var items: [JSON] = []

  init(of source: PluginUse?) {
    fields = source?.with["fields"]
    isMapped = source?.plugin.isProgram == false && source?.plugin.options.contains { $0.name == "items" } == true
    hasSelectors = source?.plugin.name == "html"
  }

  mutating func add(_ record: Record) {
    unfilled.removeAll { !record[$0].isNull }
    if items.count < Self.samples, let item = record[extra: .raw], !item.isNull { items.append(item) }
  }

  var notes: [String] {
    guard isMapped, !items.isEmpty else { return [] }
    guard !hasSelectors else { return unfilled.compactMap(noteOnSelector) }
    let guess = FieldGuess(items: items)
    var plain: [String] = []
    var notes = unfilled.compactMap { field -> String? in
      let hint = guess.expression(for: field).map { "; try `\(field.name): \($0.yamlScalar)` under fields" } ?? ""
      guard let cause = cause(of: field) ?? (hint.isEmpty ? nil : "the items have no key `\(field.name)`") else {
        plain.append(field.name)
        return nil
      }
      return "\(field.name) is null: \(cause)\(hint)"
    }
    if !plain.isEmpty {
      notes.append(
        "\(plain.joined(separator: ", ")): null, since `fields` does not set them and the items have no such key")
    }
    if !notes.isEmpty, let keys = items.first?.object?.keys {
      notes.append("the first item's keys: \(keys.prefix(40).joined(separator: ", "))")
    }
    return notes
  }

  private func noteOnSelector(of field: Record.Field) -> String? {
    guard case .value(.string(let selector)) = fields?[field.name] else { return nil }
    guard let value = items.lazy.map({ $0[field.name] }).first(where: { !$0.isNull }) else {
      return "\(field.name) is null: `\(selector)` matches nothing in any item"
    }
    return "\(field.name) is null: " + unfit(value, for: field, from: selector)
  }

  private func cause(of field: Record.Field) -> String? {
    var source = "." + field.name
    var values = items.map { $0[field.name] }
    if case .expression(let expression) = fields?[field.name] {
      source = expression.source
      values = items.map { (try? expression.first($0, in: Scope(now: Instant.now))) ?? .null }
      guard values.contains(where: { !$0.isNull }) else { return "`\(source)` gives null for every item" }
    }
    guard let value = values.first(where: { !$0.isNull }) else { return nil }
    return unfit(value, for: field, from: source)
  }

  private func unfit(_ value: JSON, for field: Record.Field, from source: String) -> String {
    let wanted =
      field == .publishedAt ? "a date that can mean only one time" : field == .url || field == .image ? "a URL" : "text"
    return "`\(source)` gives \(value.description.shortened(to: 80)), which is not \(wanted)"
  }
}
