import Hashing
import Platform
import PluginKit

/// A request that is made first, whose cookies or token then go with the others.
struct LoginAuth: SessionAuthKind {
  static let name = "login"
  static let summary = "A request that signs in. Its cookies, or a token from its reply, go with later requests."
  static let sessionName = "login's session"
  static let signInURLs = [["url"], ["page", "url"], ["auth", OAuth2Auth.name, "tokenURL"]]

  let sendsPassword = true
  let sessionKey: [UInt8]
  let secrets: [String]
  private let options: SignInOptions<LoginOptions>
  /// Where the service sends those who are not signed in.
  private let loginAddresses: [WebAddress]

  init(options: SignInOptions<LoginOptions>) {
    let login = options.initial
    self.options = options
    sessionKey = Digest(of: Self.name).followed(by: options.identity).bytes
    loginAddresses = [login.url, login.page?.url].compactMap { $0?.address }
    var fields = login.form?.parameters.json ?? login.body ?? .null
    if let text = fields.string { fields = (try? JSON(parsing: text)) ?? Parameters(encoded: text).json }
    secrets = Self.passwords(in: fields)
  }

  /// Forms have many names for a password, and `Secrets` knows only the usual one.
  private static func passwords(in value: JSON, named name: String = "") -> [String] {
    switch value {
    case .object(let members): return members.flatMap { passwords(in: $0.value, named: $0.key) }
    case .array(let elements): return elements.flatMap { passwords(in: $0, named: name) }
    default:
      guard ["pass", "pwd"].contains(where: name.lowercased().holds), let text = value.text else { return [] }
      return [text]
    }
  }

  func authorize(_ exchange: inout Exchange, in context: AuthContext) {
    guard let session = context.session, let address = WebAddress(exchange.url) else { return }
    if let cookies = session.cookies.header(for: address, addedTo: exchange.headers.header("Cookie")) {
      exchange.headers.replace("Cookie", with: cookies)
    }
    guard options.initial.token != nil else { return }
    if let header = options.initial.header {
      exchange.headers.replace(header, with: session.token)
    } else {
      exchange.headers.replace("Authorization", with: "Bearer " + session.token)
    }
  }

  func refusal(in reply: HTTPReply, context: AuthContext) -> AuthRefusal? {
    reply.status == 401 || redirectsToLogin(reply) ? .certain : nil
  }

  private func redirectsToLogin(_ reply: HTTPReply) -> Bool {
    guard (300..<400).contains(reply.status), let location = reply.headers["location"],
      let source = WebAddress(reply.url), let target = source.resolving(location).flatMap(WebAddress.init)
    else { return false }
    // Where every page is `/index.php`, only the query tells the login from the rest.
    let isSameScript = target.path.split(separator: "/") == source.path.split(separator: "/")
    if isSameScript && target.encodedQuery == source.encodedQuery { return false }
    return loginAddresses.contains { login in
      target.host == login.host && target.path.split(separator: "/") == login.path.split(separator: "/")
        && (!isSameScript || login.query.entries.allSatisfy { target.query[$0.name] == $0.value })
    }
  }

  func signIn(
    replacing previous: AuthSession?, in context: SignInContext,
    then: @escaping (Result<AuthSession, FetchError>) -> Void
  ) {
    do {
      let login = try options.value(at: context.now, named: Self.name)
      LoginAttempt(options: login, scope: options.scope, context: context).run(then: then)
    } catch {
      then(.failure(error))
    }
  }
}
