import Platform
import PluginKit

/// The option `csv`.
struct CSVOptions: PluginOptions {
  @Option("The character between cells, or `tab`. By default it is found from the first rows.")
  var separator: CSVSeparator?
  @Option("The character around a cell, or `none` if quotes are ordinary text. By default, `\"`.") var quote: CSVQuote?
  @Option("Lines that start with this text are left out.") var comment: String?
  @Option("The line on which the header stands, from 1, or `false` if there is none.") var header: TableHeader?
  @Option("Names for the columns. The table is then taken to have no header, unless `header` says where it is.")
  var columns: [String]?
  @Option("How many rows to leave out under the header.", as: .range(0...Int.max)) var skipFirst: Int?
  @Option("How many rows to leave out at the end.", as: .range(0...Int.max)) var skipLast: Int?

  func validate() throws(OptionError) {
    if columns?.isEmpty == true { throw OptionError("it needs at least one name", option: "columns") }
    if comment?.isEmpty == true { throw OptionError("it is empty; write a '#' in quotes", option: "comment") }
    if let separator, let byte = (quote ?? .double).byte, separator.bytes == [byte] {
      throw OptionError("it is the same as the quote", option: "separator")
    }
  }
}

struct CSVSeparator: OptionValue {
  let bytes: Bytes

  static var optionType: OptionType { String.optionType }

  static func read(_ input: OptionInput) throws(OptionError) -> CSVSeparator? {
    guard let text = try String.read(input) else { return nil }
    // In single quotes, YAML leaves `\t` as two characters.
    if text.lowercased() == "tab" || text == #"\t"# { return CSVSeparator(bytes: [0x09]) }
    guard text.unicodeScalars.count == 1, text.first?.isNewline == false else {
      throw OptionError("expected one character or tab, found \(text.quoted)")
    }
    return CSVSeparator(bytes: Bytes(text.utf8))
  }
}

struct CSVQuote: OptionValue {
  /// Nil for `none`.
  let byte: UInt8?

  static let double = CSVQuote(byte: UInt8(ascii: "\""))
  static var optionType: OptionType { String.optionType }

  static func read(_ input: OptionInput) throws(OptionError) -> CSVQuote? {
    guard let text = try String.read(input) else { return nil }
    if text.lowercased() == "none" { return CSVQuote(byte: nil) }
    guard text.utf8.count == 1, let byte = text.utf8.first, byte > 0x20 else {
      throw OptionError("expected one ASCII character or none, found \(text.quoted)")
    }
    return CSVQuote(byte: byte)
  }
}

extension TableHeader: OptionValue {
  static var optionType: OptionType { JSON.optionType }

  static func read(_ input: OptionInput) throws(OptionError) -> TableHeader? {
    guard let text = try input.json().text?.lowercased() else { return nil }
    if text == "false" { return .absent }
    guard let line = text == "true" ? 1 : Int(text), line >= 1 else {
      throw OptionError("expected the number of a line, from 1, or false, found \(text.quoted)")
    }
    return .line(line)
  }
}

extension TableSettings {
  init(_ settings: ReadingSettings) {
    self.init()
    guard let options = settings.formatOptions.of(CSVFormat.self)?.csv else { return }
    separator = options.separator?.bytes
    if let chosen = options.quote { quote = chosen.byte }
    commentPrefix = options.comment
    header = options.header ?? (options.columns == nil ? .guessed : .absent)
    columns = options.columns
    skipFirst = options.skipFirst
    skipLast = options.skipLast
  }
}
