import Platform
import PluginKit

extension String {
  /// The words of a piece of HTML, also of the formulas and drawings in it. Returns nil if there are none.
  func visibleText(_ corrections: inout Corrections) -> String? {
    let text = plainTextFromHTML
    // `plainTextFromHTML` keeps tags that HTML does not have, such as `<mi>`, since they are often text.
    guard text.contains(ascii: "<"), holds("</math") || holds("</svg"), corrections.apply() else {
      return text.filled
    }
    return withoutMathAndSVGTags.plainTextFromHTML.filled
  }

  private var withoutMathAndSVGTags: String {
    // An annotation repeats the formula in TeX, and the others are not shown either.
    let hiddenElements = ["annotation", "annotation-xml", "style", "script", "desc", "title", "metadata"]
    return TextCursor.reading(self) { cursor in
      var html = Bytes()
      var depth = 0
      var hiddenBy: String?
      while !cursor.isAtEnd {
        let start = cursor.place
        guard let tag = HTMLTag(from: &cursor) else {
          cursor.place += 1
          cursor.take { $0 != UInt8(ascii: "<") }
          if hiddenBy == nil { html += cursor.passed(since: start) }
          continue
        }
        let name = tag.name.lowercased()
        if name == "math" || name == "svg", !tag.isEmpty {
          depth = Swift.max(0, depth + (tag.isEnd ? -1 : 1))
          if depth == 0 { hiddenBy = nil }
        } else if depth == 0 {
          html += cursor.passed(since: start)
        } else if tag.isEnd {
          if name == hiddenBy { hiddenBy = nil }
          if name == "text" { html.append(0x20) }
        } else if hiddenBy == nil, !tag.isEmpty, hiddenElements.contains(name) {
          hiddenBy = name
        }
      }
      return html.text
    }
  }
}
