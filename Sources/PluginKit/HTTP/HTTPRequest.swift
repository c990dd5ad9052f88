/// A request, as a plugin describes it. The engine adds `User-Agent` and validators.
public struct HTTPRequest: Sendable {
  public var method: String
  /// Absolute. It may have a query of its own, which `query` follows.
  public var url: String
  /// Not yet percent-encoded.
  public var query: Parameters
  public var headers: Parameters
  public var body: [UInt8]?
  public var auth: Authentication?
  /// Query parameters that differ each time, such as a signature. Recordings and validators ignore them.
  public var volatileParameters: [String] = []
  /// Whether the same reply gives the same pages. If so, and this is a poll's only request, it is conditional,
  /// and a 304 or an unchanged body ends the poll without the plugin seeing it.
  public var isConditional = true
  /// A limit on the reply below `limits.bodySize`.
  public var maxSize: Int?
  /// The page tokens, cursors and next URLs that went into it. They are no secrets, whatever a parameter is called.
  package var pageTokens: [String] = []
  package var tls = TLSFiles()
  package var proxy: String?
  /// The option `auth`, which has more kinds than `Authentication`. It is used in place of `auth`.
  package var authenticator: (any Authenticator)?
  /// The option `rules`.
  package var rules: ReplyJudge?
  /// The cookies that earlier replies of this poll have set.
  package var cookies = CookieJar()
  /// Whether the plugin reads `HTTPReply.content` piece by piece, so that a body in a file need not be loaded.
  package var readsBodyInPieces = false
  /// Whether the reply is read through `HTTPReply.connection`, for as long as it lasts: see `Exchange.staysOpen`.
  package var staysOpen = false
  /// Makes the request conditional. The engine sets it.
  package var condition: RequestCondition?

  public init(
    _ url: String, method: String = "GET", query: Parameters = [:], headers: Parameters = [:], body: [UInt8]? = nil,
    auth: Authentication? = nil
  ) {
    self.url = url
    self.method = method
    self.query = query
    self.headers = headers
    self.body = body
    self.auth = auth
  }

  /// Sets the body as the options `form` and `body` ask for it. Text goes as it is, and any other value as JSON.
  package mutating func attach(form: Parameters?, body value: JSON?) {
    let type: String
    if let form {
      body = Array(form.encoded.utf8)
      type = "application/x-www-form-urlencoded"
    } else if let text = value?.string {
      body = Array(text.utf8)
      type = "text/plain; charset=utf-8"
    } else if let value {
      body = value.serialized
      type = "application/json"
    } else {
      return
    }
    headers.setUnlessGiven("Content-Type", type)
  }
}

/// The validators of an earlier reply. They describe one address, so they are sent to that address alone.
package struct RequestCondition: Sendable {
  package let entityTag: String?
  package let lastModified: String?
  /// `Redirection.target` of that reply. Nil if it came from the request's own address.
  package let redirectTarget: UInt64?

  package init(entityTag: String?, lastModified: String?, redirectTarget: UInt64?) {
    self.entityTag = entityTag
    self.lastModified = lastModified
    self.redirectTarget = redirectTarget
  }
}

/// How a request proves who sends it. It goes only to an origin that the configuration names.
public enum Authentication: Equatable, Sendable {
  case bearer(String)
  case basic(user: String, password: String)
  case oauth2(OAuth2)

  /// The client-credentials grant, or the refresh grant where there is a `refreshToken`.
  public struct OAuth2: Equatable, Sendable {
    public var tokenURL: String
    public var clientID: String
    public var clientSecret: String?
    public var scopes: [String]
    public var refreshToken: String?

    public init(
      tokenURL: String, clientID: String, clientSecret: String? = nil, scopes: [String] = [],
      refreshToken: String? = nil
    ) {
      self.tokenURL = tokenURL
      self.clientID = clientID
      self.clientSecret = clientSecret
      self.scopes = scopes
      self.refreshToken = refreshToken
    }
  }
}

/// Paths of PEM files.
package struct TLSFiles: Equatable, Sendable {
  package var ca: String?
  package var cert: String?
  package var key: String?

  package init(ca: String? = nil, cert: String? = nil, key: String? = nil) {
    self.ca = ca
    self.cert = cert
    self.key = key
  }
}
