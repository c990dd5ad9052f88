import Formats
import PluginKit

extension Format {
  package static let text = Format(TextFormat.self)
}

/// The whole body as one string. A body that no other format claims is read this way.
enum TextFormat: FormatKind {
  static let name = "text"
  static let mediaSubtypes = ["plain", "markdown"]
  static let endings = ["txt", "log", "md"]

  static func read(_ body: Body) throws(FormatError) -> BodyContent {
    if body.settings.isFormatExplicit { return .value(.string(body.utf8().text)) }
    let text = try body.utf8RefusingBinary()
    if body.contentType.map(MediaType.init)?.subtype == "html" { throw body.webPageError }
    return .value(.string(text.text))
  }
}
