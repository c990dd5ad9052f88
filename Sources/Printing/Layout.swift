import Expressions
import Platform
import Records

/// How a record is turned into a line.
package enum Layout: Sendable {
  /// `text` on a terminal, else `ndjson`.
  case automatic
  case ndjson
  /// Nil for the usual columns.
  case csv(columns: [Column]?)
  /// Nil for the time, stream, title and URL.
  case text(Template?)
}

/// The options with which `stdout` and `file` choose a layout.
package struct LayoutOptions: PluginOptions {
  enum Format: String, OptionChoice {
    case ndjson, csv, text
  }

  @Option("ndjson by default, but text on a terminal.") var format: Format?
  @Option("For csv: paths of fields, such as data.price.") var columns: [Column]?
  @Option("For text: the line, with templates that read the record.") var template: RecordTemplate?

  package init() {}

  /// Nil if none of the options is set.
  package var layout: Layout? {
    switch impliedFormat {
    case nil: nil
    case .ndjson: .ndjson
    case .csv: .csv(columns: columns)
    case .text: .text(template?.template)
    }
  }

  package var mistakes: [OptionMistake] {
    var mistakes: [OptionMistake] = []
    if columns != nil, impliedFormat != .csv {
      mistakes.append(OptionMistake("'columns' goes with 'format: csv'", at: .key("columns")))
    }
    if template != nil, impliedFormat != .text {
      mistakes.append(OptionMistake("'template' goes with 'format: text'", at: .key("template")))
    }
    return mistakes
  }

  /// Without `format`, `columns` means csv and `template` means text.
  private var impliedFormat: Format? { format ?? (columns != nil ? .csv : template != nil ? .text : nil) }
}

/// A column of CSV: the path of a field, such as `data.price` or `tags.0`.
package struct Column: OptionValue {
  /// All of a record's usual fields but `plugin`.
  static let usual = [
    "seq", "stream", "feed", "kind", "change", "id", "fetchedAt", "title", "url", "summary", "author", "image",
    "publishedAt", "tags", "data",
  ].map(Column.init)

  /// The path, with its first part spelled as in a record.
  let name: String
  private let keys: [String]

  private init(name: String) {
    self.name = name
    keys = name.split(separator: ".").map(String.init)
  }

  package static var optionType: OptionType { OptionType(.text) }

  package static func read(_ input: OptionInput) throws(OptionError) -> Column? {
    guard let path = try input.json().text?.drop(while: { $0 == "." }) else { return nil }
    let first = String(path.prefix { $0 != "." })
    let fields = Record.names + Record.Extra.allCases.map(\.rawValue)
    guard let field = fields.first(where: { $0.looseName == first.looseName }) else {
      throw OptionError("a record has no field \(first.quoted)\(first.suggestion(among: fields + ["data.NAME"]))")
    }
    return Column(name: field + path.dropFirst(first.count))
  }

  func value(in record: JSON) -> JSON {
    keys.reduce(record) { value, key in value.array == nil ? value[key] : Int(key).map { value[$0] } ?? .null }
  }
}
