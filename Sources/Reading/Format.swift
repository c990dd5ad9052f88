import Formats
import PluginKit

/// One of the declared formats, and the value of the option `format`.
package struct Format: OptionChoice, Equatable {
  /// Every format. Where several claim a body, the first one wins.
  package static let allCases: [Format] = [
    .xlsx,
    .csv,
    .xml,
    .ndjson,
    .json,
    .yaml,
    .text,
  ]

  let kind: any FormatKind.Type

  init(_ kind: any FormatKind.Type) { self.kind = kind }

  package init?(rawValue: String) {
    guard let format = Self.allCases.first(where: { $0.rawValue == rawValue }) else { return nil }
    self = format
  }

  init?(mediaType: MediaType) {
    guard let suffix = mediaType.subtype.split(separator: "+").last, let format = Self.bySubtype[String(suffix)] else {
      return nil
    }
    self = format
  }

  init?(fileName: FileName) {
    guard let format = fileName.ending.flatMap({ Self.byEnding[$0] }) else { return nil }
    self = format
  }

  package var rawValue: String { kind.name }

  package static func == (left: Format, right: Format) -> Bool { left.kind == right.kind }

  private static let bySubtype = index { $0.mediaSubtypes }
  private static let byEnding = index { $0.endings }

  private static func index(by keys: (any FormatKind.Type) -> [String]) -> [String: Format] {
    Dictionary(uniqueKeysWithValues: allCases.flatMap { format in keys(format.kind).map { ($0, format) } })
  }
}
