import Formats
import PluginKit

extension Format {
  package static let json = Format(JSONFormat.self)
}

/// One JSON value. Several lists or mappings one after another read as a list of them.
enum JSONFormat: FormatKind {
  static let name = "json"
  static let mediaSubtypes = ["json", "x-json"]
  static let endings = ["json", "geojson"]

  static func recognizes(_ body: Body) -> Recognition {
    // YAML can start as JSON does, and go on in ways that JSON cannot.
    if body.label == .json || (body.opening == .json && body.label != .yaml) { return .yes }
    return body.opening == .json || body.opening == .bracket ? .ifItReads : .no
  }

  /// A lone number or string.
  static func resembles(_ body: Body) -> Bool { body.label == nil && (try? JSON(parsing: body.uncheckedUTF8)) != nil }

  static func read(_ body: Body) throws(FormatError) -> BodyContent {
    do {
      let values = try JSON.values(in: body.uncheckedUTF8, maxDepth: body.maxDepth)
      return .value(values.count == 1 ? values[0] : .array(values))
    } catch {
      if body.opening == .nothing { throw FormatError("expected JSON, but the body is empty") }
      // Read as NDJSON, a bad line costs only that line.
      guard body.settings.format == nil, NDJSONFormat.hasValueOnEachLine(body.uncheckedUTF8) else {
        throw FormatError(error)
      }
      return try NDJSONFormat.read(body)
    }
  }

  static func readInPieces(_ body: LargeBody) throws(FormatError) -> (any ItemReader)? {
    let settings = body.start.settings
    if settings.format == nil, NDJSONFormat.hasValueOnEachLine(body.start.uncheckedUTF8, needsWholeFirstLine: true) {
      return try NDJSONFormat.readInPieces(body)
    }
    return try JSONListReader(body, listAt: [])
  }

  static func readInPieces(_ body: LargeBody, listAt path: [String]) throws(FormatError) -> (any ItemReader)? {
    // A lone result of `items: .list[]` that is itself a list stands for its elements, so it must be seen whole.
    try JSONListReader(body, listAt: path).flatMap { $0.hasSeveralElements ? $0 : nil }
  }
}
