import Formats
import Platform
import PluginKit

/// The bytes of one reply, file or member of an archive, with what is known about their format.
package struct Body {
  /// As they came, but unpacked.
  let bytes: Bytes
  let contentType: String?
  let fileName: FileName?
  let settings: ReadingSettings
  /// The bytes in UTF-8 by JSON's rules. Invalid bytes are left in, for the JSON parser to replace.
  let uncheckedUTF8: Bytes
  let opening: Opening
  /// The formats that the `Content-Type` and the ending of the name stand for.
  let formatOfType: Format?
  let formatOfName: Format?
  /// Set if the body is a zip that a format reads itself. It holds what is left of the limit on unpacking.
  var unpacker: Unpacker?

  /// - Parameter name: a path or a URL.
  init(_ bytes: Bytes, contentType: String? = nil, name: String? = nil, settings: ReadingSettings) {
    self.bytes = bytes
    self.contentType = contentType
    self.settings = settings
    uncheckedUTF8 =
      settings.charset.map { CharacterSets.utf8(bytes, charset: $0) }
      ?? CharacterSets.utf8(ofJSON: bytes, contentType: contentType)
    opening = Opening(uncheckedUTF8, contentType: contentType)
    formatOfType = contentType.flatMap { Format(mediaType: MediaType($0)) }
    fileName = name.map(FileName.init)
    formatOfName = fileName.flatMap(Format.init(fileName:))
  }

  var maxDepth: Int { settings.limits.depth }

  /// The format that the type, or else the name, claims. Servers call any file plain text, so the name wins over that.
  var label: Format? { formatOfType == .text ? formatOfName ?? formatOfType : formatOfType ?? formatOfName }

  /// The bytes as valid UTF-8. Each call converts them anew.
  func utf8() -> Bytes { settings.charset == nil ? CharacterSets.utf8(bytes, contentType: contentType) : uncheckedUTF8 }

  /// The same, for a format that would make sense of any bytes and so must refuse binary ones.
  func utf8RefusingBinary() throws(FormatError) -> Bytes {
    let text = utf8()
    guard ArchiveKind(of: bytes) == nil else { throw FormatError("this is an archive or a workbook, not text") }
    if let nul = text.prefix(1024).firstIndex(of: 0) {
      let line = text[..<nul].count { $0 == 0x0A } + 1
      throw FormatError(
        "this is binary data, not text: line \(line) has a NUL byte; if it is a spreadsheet, save it as xlsx or CSV")
    }
    return text
  }

  /// Nil if the user has set none of that format's options.
  func options<Kind: FormatKind>(of kind: Kind.Type) -> Kind.Options? { settings.formatOptions.of(kind) }

  var webPageError: FormatError {
    let title = WebPage(utf8()).title.map { " (\"\($0.shortened(to: 100))\")" } ?? ""
    return FormatError("this is a web page\(title), not data; to read it as it is, set format: text")
  }

  /// Reads the body in the format that the user has chosen, or else in the one that it turns out to be in.
  func read() throws(FormatError) -> (format: Format, content: BodyContent) {
    if opening == .webPage, settings.format != .text { throw webPageError }
    var failed: [Format] = []
    while true {
      let (format, isCertain) = guessFormat(except: failed)
      do {
        return (format, try format.kind.read(self))
      } catch {
        if isCertain || error.isLimit { throw error }
        failed.append(format)
      }
    }
  }

  /// The format to try next. If it is not certain and reading fails, another one is to be tried.
  func guessFormat(except failed: [Format] = []) -> (format: Format, isCertain: Bool) {
    if let format = settings.format { return (format, true) }
    // Servers mislabel bodies, so content that can be only one thing wins over the label.
    for format in Format.allCases where !failed.contains(format) {
      let recognition = format.kind.recognizes(self)
      if recognition != .no { return (format, recognition == .yes) }
    }
    if let label, label != .text { return (label, true) }
    return (Format.allCases.first { $0.kind.resembles(self) } ?? .text, true)
  }
}
