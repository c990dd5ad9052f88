import Formats
import Platform
import PluginKit

/// Makes a document of each line of a stream.
package struct LineDocuments {
  private let settings: ReadingSettings
  private var parser: (any LineParser)?

  /// Throws if the settings make no sense for a stream.
  package init(_ settings: ReadingSettings) throws(OptionError) {
    guard settings.member == nil else { throw OptionError("a stream of lines is no archive", option: "member") }
    self.settings = settings
    parser = try settings.format?.kind.lineParser(for: settings)
  }

  /// Without a format, a line is its JSON value, or else `{text}`.
  package mutating func document(of line: Bytes, number: Int) throws(FormatError) -> Document {
    if let format = settings.format {
      let body = Body(line, settings: settings)
      guard let content = try parser?.read(line: body, number: number) else {
        return try Document(body.read().content, as: format, settings: settings)
      }
      return try Document(content, as: format, settings: settings)
    }
    let utf8 = settings.charset.map { CharacterSets.utf8(line, charset: $0) } ?? line
    let value: JSON
    do {
      value = try JSON(parsing: utf8, maxDepth: settings.limits.depth)
    } catch {
      guard Opening(utf8, contentType: nil) != .json else { throw FormatError(error) }
      value = ["text": .string(CharacterSets.utf8(utf8).text)]
    }
    return try Document(.value(value), as: .json, settings: settings)
  }
}
