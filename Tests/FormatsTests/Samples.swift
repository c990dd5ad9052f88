import Expressions
import Formats
import JSONValue
import Platform
import PluginKit
import Reading

extension String {
  var bytes: Bytes { Bytes(utf8) }
  /// Each character as the byte of its number, to spell text in other character sets.
  var rawBytes: Bytes { unicodeScalars.map { UInt8($0.value) } }
  var utf16LittleEndian: Bytes { utf16.flatMap { [UInt8($0 & 0xFF), UInt8($0 >> 8)] } }
  var utf16BigEndian: Bytes { utf16.flatMap { [UInt8($0 >> 8), UInt8($0 & 0xFF)] } }

  static func * (text: String, count: Int) -> String { String(repeating: text, count: count) }
}

/// The body's value as JSON text, or `error: …` or `limit: …`.
func read(_ bytes: Bytes, as format: Format? = nil, type: String? = nil, name: String? = nil) -> String {
  do {
    return try Document(bytes, format: format, contentType: type, name: name).value.description
  } catch {
    return "\(error.isLimit ? "limit" : "error"): \(error)"
  }
}

/// Starts to read a body as a plugin with these reading options does.
func open(
  _ bytes: Bytes, _ options: JSON = [:], type: String? = nil, name: String? = nil, bodySize: Int = 32 << 20,
  pieceSize: Int = 1 << 18
) throws -> BodyReader {
  let scheduler = VirtualScheduler()
  var context = PollContext(
    http: HTTPClient { _, _ in AnyCancellable {} }, scheduler: scheduler, feed: "feed", now: scheduler.now)
  context.limits.bodySize = bodySize
  let reader = try Reader(readingOptions(options), in: context)
  return try reader.open(.memory(bytes), contentType: type, name: name, pieceSize: pieceSize)
}

/// All pages of a body as one.
func page(
  _ bytes: Bytes, _ options: JSON = [:], type: String? = nil, name: String? = nil, bodySize: Int = 32 << 20,
  pieceSize: Int = 1 << 18
) throws -> Page {
  let reader = try open(bytes, options, type: type, name: name, bodySize: bodySize, pieceSize: pieceSize)
  var all = Page()
  while !reader.isAtEnd {
    let page = try reader.nextPage()
    all.items += page.items
    all.errors += page.errors
    all.warnings += page.warnings
  }
  return all
}

func readingOptions(_ values: JSON) throws -> ReadingOptions {
  func setting(_ value: JSON, isExpression: Bool) throws -> Setting {
    if isExpression, let source = value.string { return .expression(try Expression(source)) }
    guard let members = value.object else { return .value(value) }
    return .mapping(
      try members.map { ($0, try setting($1, isExpression: isExpression || $0 == "items" || $0 == "fields")) })
  }
  return try ReadingOptions.decode(OptionInput(setting(values, isExpression: false), scope: Scope(now: 0)))
}

/// The `data` of each item, or the message of the error.
func rows(_ bytes: Bytes, _ options: JSON = [:], type: String? = nil, name: String? = nil) -> JSON {
  do {
    return .array(try page(bytes, options, type: type, name: name).items.map { .object($0.data) })
  } catch {
    return .string("\(error)")
  }
}
