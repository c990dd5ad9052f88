import PluginKit

extension Checker {
  /// Notes the secrets in the value of a secret option.
  func keepSecrets(ofOption text: ExpandedText, as secrecy: Secrecy) {
    guard !text.hasTemplate else {
      // An address without a path names only the service, and records may well hold it.
      for piece in text.pieces where !piece.isWritten && WebAddress(piece.text)?.path != "/" {
        keep(secret: piece.text, as: secrecy)
      }
      return
    }
    keep(secret: text.joined, as: secrecy)
    // A service echoes the token without its `Bearer`.
    let words = text.joined.split(separator: " ")
    if words.count == 2 { keep(secret: String(words[1]), as: secrecy) }
    if let path = WebAddress(text.joined)?.path, path.utf8.count > 20 { keep(secret: path, as: secrecy) }
  }

  /// Notes a URL's password and the secret entries of its query. Templates may stand anywhere in it.
  func keepSecrets(ofURL url: String) {
    func keepBothSpellings(_ text: Substring, as secrecy: Secrecy = .certain) {
      guard !String(text).holds("{{") else { return }
      keep(secret: String(text), as: secrecy)
      keep(secret: WebAddress.decode(String(text)), as: secrecy)
    }
    guard url.utf8.contains(where: { $0 == UInt8(ascii: "?") || $0 == UInt8(ascii: "@") }) else { return }
    let halves = url.split(separator: "?", maxSplits: 1, omittingEmptySubsequences: false)
    let authority = halves[0].drop { $0 != "/" }.dropFirst(2).prefix { $0 != "/" }
    // In a web address, a user without a password is a token.
    if let at = authority.lastIndex(of: "@"), let last = authority[..<at].split(separator: ":", maxSplits: 1).last,
      url.hasPrefix("http") || last.startIndex > authority.startIndex
    {
      keepBothSpellings(last)
    }
    for entry in halves.dropFirst().flatMap({ $0.prefix { $0 != "#" }.split(separator: "&") }) {
      let sides = entry.split(separator: "=", maxSplits: 1)
      let decoded = sides.map { WebAddress.decode(String($0)) }
      guard sides.count == 2, let secrecy = Secrecy(parameter: decoded[0], value: decoded[1]) else { continue }
      keepBothSpellings(sides[1], as: secrecy)
      // A record shows a value of `forEach` whole, where a short secret is found only together with its name.
      if sides[1].utf8.count < Secrets.shortest { keepBothSpellings(entry, as: secrecy) }
    }
  }

  /// Notes the secrets among the variables that a program inherits, and so may print.
  func keepInheritedSecrets() {
    guard !exchange(&hasInheritedSecrets, with: true) else { return }
    for (name, value) in environment.sorted(by: { $0.key < $1.key }) where value.utf8.count >= Secrets.shortest {
      if let secrecy = Secrecy(name: name) { keep(secret: value, as: secrecy) }
    }
  }

  /// Notes the secrets of the URLs in a value that a template may make a request of.
  func keepSecrets(ofURLsIn value: JSON) {
    if let text = value.string, text.hasPrefix("http") { keepSecrets(ofURL: text) }
    value.object?.values.forEach(keepSecrets(ofURLsIn:))
  }
}
