import Platform
import PluginKit

extension HTTPReply {
  /// A host or path with one of these words is a sign-in page, whatever it answers.
  private static let signInWords: Set<String> = ["login", "logon", "signin", "sso"]
  /// These also occur in the addresses of APIs, so they count only for a web page.
  private static let signInPageWords: Set<String> = [
    "auth", "authenticate", "authorize", "oauth", "oauth2", "saml", "servicelogin", "session", "sessions",
  ]
  private static let longestSearch = 256 << 10

  /// Whether a request to `url` was redirected to a page that asks the user to sign in.
  ///
  /// A redirect alone proves nothing: some receivers, such as Google Apps Script, take the record and then redirect to
  /// their answer.
  func isSignInPage(reachedFrom url: String) -> Bool {
    guard let start = WebAddress(url), let end = WebAddress(self.url),
      start.host != end.host || start.path.split(separator: "/") != end.path.split(separator: "/")
    else { return false }
    let newWords = end.words.subtracting(start.words)
    if !newWords.isDisjoint(with: Self.signInWords) { return true }
    guard headers["content-type"]?.lowercased().contains("html") == true else { return false }
    // As in `?next=/hook`, which leads the user back afterwards.
    let leadsBack = start.path != "/" && WebAddress.decode(end.encodedQuery ?? "").contains(start.path)
    return leadsBack || hasPasswordField || !newWords.isDisjoint(with: Self.signInPageWords)
  }

  private var hasPasswordField: Bool {
    let text = Bytes(body.prefix(Self.longestSearch).filter { !#""' "#.utf8.contains($0) }).text.lowercased()
    return Bytes(text.utf8).firstIndex(ofRun: Bytes("type=password".utf8)) != nil
  }
}

extension WebAddress {
  /// The parts of the host and the path, in lower case and without `-` or `_`.
  fileprivate var words: Set<String> {
    Set((host + path).split { $0 == "/" || $0 == "." }.map { String($0).looseName })
  }
}
