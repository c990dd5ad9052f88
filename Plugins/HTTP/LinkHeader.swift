/// The `Link` header (RFC 8288).
enum LinkHeader {
  /// The target of the first link whose relations include `next`.
  static func next(in header: String) -> String? {
    var rest = header.unicodeScalars[...]
    while let start = rest.firstIndex(of: "<"), let end = rest[start...].firstIndex(of: ">") {
      let target = rest[start..<end].dropFirst()
      rest = rest[end...].dropFirst()
      if takeParameters(from: &rest).contains(where: isNext) { return target.isEmpty ? nil : String(target) }
    }
    return nil
  }

  /// Takes one link's parameters, without their quotes. A comma or semicolon between quotes divides nothing.
  private static func takeParameters(from rest: inout Substring.UnicodeScalarView) -> [String] {
    var parameters: [String] = []
    var current = ""
    var isQuoted = false
    while let scalar = rest.popFirst(), isQuoted || scalar != "," {
      switch scalar {
      case "\"": isQuoted.toggle()
      case "\\" where isQuoted: current.unicodeScalars.append(rest.popFirst() ?? scalar)
      case ";" where !isQuoted:
        parameters.append(current)
        current = ""
      default: current.unicodeScalars.append(scalar)
      }
    }
    return parameters + [current]
  }

  private static func isNext(_ parameter: String) -> Bool {
    let words = parameter.lowercased().split { $0 == "=" || $0.isWhitespace }
    return words.first == "rel" && words.contains("next")
  }
}
