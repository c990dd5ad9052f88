import Formats
import Platform
import PluginKit

extension Format {
  package static let ndjson = Format(NDJSONFormat.self)
}

/// A JSON value on each line.
enum NDJSONFormat: FormatKind {
  static let name = "ndjson"
  static let mediaSubtypes = ["ndjson", "x-ndjson", "jsonl", "x-jsonl", "jsonlines", "x-jsonlines", "json-seq"]
  static let endings = ["ndjson", "jsonl"]

  /// One line of NDJSON is also JSON, so only the label tells them apart. Servers often give it the type of JSON.
  static func recognizes(_ body: Body) -> Recognition {
    body.label == .ndjson || (body.formatOfName == .ndjson && body.formatOfType == .json) ? .yes : .no
  }

  /// A program that prints an item on each line prints nothing when it has none.
  static func resembles(_ body: Body) -> Bool {
    body.opening == .nothing && body.label == nil && body.contentType == nil
  }

  static func read(_ body: Body) throws(FormatError) -> BodyContent {
    // `jq` without `-c` spreads each value over several lines.
    if startsWithLoneBracket(body.uncheckedUTF8),
      let values = try? JSON.values(in: body.uncheckedUTF8, maxDepth: body.maxDepth)
    {
      return .value(values.count == 1 && values[0].array != nil ? values[0] : .array(values))
    }
    return .items(Lines(text: TextWindow(body.uncheckedUTF8), maxDepth: body.maxDepth))
  }

  static func readInPieces(_ body: LargeBody) throws(FormatError) -> (any ItemReader)? {
    guard !startsWithLoneBracket(body.start.uncheckedUTF8) else { return nil }
    return try body.lines { $0.uncheckedUTF8 }.map { Lines(text: $0, maxDepth: body.start.maxDepth) }
  }

  /// Whether text that does not parse as JSON has a value on each line. This must not be true of one value that was
  /// cut off, or that a server's warning follows.
  /// - Parameter needsWholeFirstLine: for text of which it is not yet known that it does not parse as JSON.
  static func hasValueOnEachLine(_ utf8: Bytes, needsWholeFirstLine: Bool = false) -> Bool {
    guard !startsWithLoneBracket(utf8) else { return false }
    return TextCursor.reading(utf8) { cursor in
      cursor.skipSpace()
      var lines: [(hasBracket: Bool, isWhole: Bool)] = []
      while lines.count < 20, let line = cursor.takeLine() {
        if line.withoutOuterSpace.isEmpty { continue }
        let hasBracket = line.first == UInt8(ascii: "{") || line.first == UInt8(ascii: "[")
        lines.append((hasBracket, hasBracket && (try? JSON(parsing: line)) != nil))
      }
      guard lines.count(where: \.hasBracket) >= 2 else { return false }
      return lines[0].isWhole || (!needsWholeFirstLine && lines.count(where: \.isWhole) * 2 > lines.count)
    }
  }

  private static func startsWithLoneBracket(_ utf8: Bytes) -> Bool {
    TextCursor.reading(utf8) { cursor in
      cursor.skipSpace()
      return (cursor.take("{") || cursor.take("[")) && cursor.takeLine()?.withoutOuterSpace.isEmpty != false
    }
  }

  /// A bad line costs that line, unless no line is good.
  private struct Lines: ItemReader {
    var text: TextWindow
    let maxDepth: Int
    var lineNumber = 0
    var goodLines = 0
    var startsWithListOfMappings = false
    var firstFault: FormatError?

    var bytesRead: Int { text.bytesRead }

    var warnings: [String] {
      guard goodLines == 1, startsWithListOfMappings else { return [] }
      return ["the only line is a list, and was read as one item; set format: json to read its elements as items"]
    }

    mutating func next() throws(FormatError) -> Result<JSON, FormatError>? {
      var result: Result<JSON, FormatError>?
      repeat {
        let bytes = text.bytes
        result = TextCursor.reading(bytes) { cursor in
          cursor.place = text.place
          defer { text.place = cursor.place }
          return takeValue(&cursor)
        }
        if result != nil { break }
      } while try text.moveOn()
      switch result {
      case .success(let value)?:
        goodLines += 1
        if goodLines == 1 { startsWithListOfMappings = value[0].object != nil }
      case .failure(let fault)?: firstFault = firstFault ?? fault
      case nil: if goodLines == 0, let firstFault { throw firstFault }
      }
      return result
    }

    private mutating func takeValue(_ cursor: inout TextCursor) -> Result<JSON, FormatError>? {
      while let line = cursor.takeLine() {
        lineNumber += 1
        // RFC 7464 puts a record separator before each value.
        let content = UnsafeBufferPointer(rebasing: line.drop { $0 == 0x1E })
        if content.withoutOuterSpace.isEmpty { continue }
        do {
          return .success(try JSON(parsing: content, maxDepth: maxDepth))
        } catch {
          let message = "bad JSON: \(error.reason) at line \(lineNumber), column \(error.column)"
          return .failure(FormatError(message, isLimit: error.isTooDeep))
        }
      }
      return nil
    }
  }
}
