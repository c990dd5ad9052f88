import Hashing
import Platform
import PluginKit

/// OAuth 2 (RFC 6749): the client-credentials grant, or the refresh grant where there is a refresh token, or
/// the JWT bearer grant (RFC 7523) where there is an assertion.
struct OAuth2Auth: SessionAuthKind {
  static let name = "oauth2"
  static let summary = "An OAuth 2 client. Its token is renewed when it expires or is refused."
  static let sessionName = "OAuth 2 tokens"

  struct Options: PluginOptions {
    @Option("Where tokens are issued.") var tokenURL: String
    @Option("The client's id. It is required unless there is an `assertion`.") var clientID: String?
    @Secret("The client's secret.") var clientSecret: String?
    @Option("The scopes to ask for.") var scopes: [String] = []
    @Secret("A refresh token. Without one, the client's credentials are the grant.") var refreshToken: String?
    @Option("More parameters for the token request, such as `audience`. One may replace `grant_type`.")
    var form: SignInOptions<RepeatableParameters>?
    @Option("A JWT to sign and trade for the token, as a Google service account does.") var assertion: JWTSigner?

    func validate() throws(OptionError) {
      if clientID == nil && (assertion == nil || clientSecret != nil) {
        throw OptionError("it is required", option: "clientID")
      }
      if assertion != nil && refreshToken != nil {
        throw OptionError("give assertion or refreshToken, not both", option: "assertion")
      }
    }
  }

  /// The session's note once the service has accepted the client's secret in the form.
  private static let secretInForm = "form"

  /// Its `clientID` is empty if there is none.
  private let client: Authentication.OAuth2
  private var moreParameters: SignInOptions<RepeatableParameters>?
  private var assertion: JWTSigner?

  init(options: Options) {
    client = Authentication.OAuth2(
      tokenURL: options.tokenURL, clientID: options.clientID ?? "", clientSecret: options.clientSecret,
      scopes: options.scopes, refreshToken: options.refreshToken)
    moreParameters = options.form
    assertion = options.assertion
  }

  init?(_ authentication: Authentication) {
    guard case .oauth2(let client) = authentication else { return nil }
    self.client = client
  }

  var secrets: [String] { [client.clientSecret, client.refreshToken, assertion?.secret].compactMap { $0 } }
  var sendsPassword: Bool { moreParameters?.initial.parameters["password"] != nil }
  var shownInTests: JSON { ["tokenURL": .string(client.tokenURL), "clientID": .string(client.clientID)] }

  /// A new client secret keeps the stored tokens. A new refresh token in the configuration starts afresh.
  var sessionKey: [UInt8] {
    let grant: JSON = client.refreshToken.map(JSON.string) ?? .array(client.scopes.sorted().map(JSON.string))
    let key = Digest(of: [.string(client.tokenURL), .string(client.clientID), grant] as JSON)
    return [moreParameters?.identity, assertion?.identity].compactMap { $0 }.reduce(key) { $0.followed(by: $1) }.bytes
  }

  func authorize(_ exchange: inout Exchange, in context: AuthContext) {
    if let session = context.session { exchange.headers.replace("Authorization", with: "Bearer " + session.token) }
  }

  func refusal(in reply: HTTPReply, context: AuthContext) -> AuthRefusal? {
    guard let session = context.session else { return nil }
    if reply.status == 401 { return .certain }
    // Some services answer an expired token with 403. A token whose lifetime is known is renewed before that.
    return reply.status == 403 && session.renewAt == nil ? .possible : nil
  }

  /// Every service should take the client's secret as basic authentication, but some take it only in the form.
  /// So this tries the way that worked last time, and then the other.
  func signIn(
    replacing previous: AuthSession?, in context: SignInContext,
    then: @escaping (Result<AuthSession, FetchError>) -> Void
  ) {
    let grant: Parameters
    do {
      grant = try self.grant(rotatedToken: previous?.refreshToken, in: context)
    } catch {
      return then(.failure(error))
    }
    func ask(inForm: Bool, then: @escaping (Result<AuthSession, TokenError>) -> Void) {
      context.send(request(for: grant, secretInForm: inForm)) { result in
        then(
          Result { () throws(TokenError) in
            var session = try AuthSession(tokenReply: result, at: context.now)
            session.note = inForm ? Self.secretInForm : nil
            return session
          })
      }
    }
    let startsInForm = previous?.note == Self.secretInForm
    ask(inForm: startsInForm) { first in
      guard case .failure(let firstError) = first, firstError.error.kind == .auth, client.clientSecret != nil else {
        return then(first.mapError(explained))
      }
      ask(inForm: !startsInForm) { second in
        then(second.mapError { explained(firstError.cause > $0.cause ? firstError : $0) })
      }
    }
  }

  private func explained(_ failure: TokenError) -> FetchError {
    var error = failure.error
    if failure.cause == .grantRefused, client.refreshToken != nil {
      error.message += " (the refresh token has expired or was revoked; put a new one in refreshToken)"
    }
    return error
  }

  /// The token request's parameters, without the client's credentials.
  private func grant(rotatedToken: String?, in context: SignInContext) throws(FetchError) -> Parameters {
    let refreshToken = client.refreshToken.map { rotatedToken ?? $0 }
    let signed = try assertion?.token(at: context.now)
    if let signed { context.mask(signed) }
    let type =
      signed != nil
      ? "urn:ietf:params:oauth:grant-type:jwt-bearer" : refreshToken != nil ? "refresh_token" : "client_credentials"
    let usual: Parameters = [
      "grant_type": type, "refresh_token": refreshToken, "assertion": signed,
      "scope": client.scopes.isEmpty ? nil : client.scopes.joined(separator: " "),
    ]
    let more = try moreParameters?.value(at: context.now, named: "oauth2.form").parameters ?? [:]
    return Parameters(usual.entries.filter { more[$0.name] == nil } + more.entries)
  }

  private func request(for grant: Parameters, secretInForm: Bool) -> HTTPRequest {
    var form = grant
    var request = HTTPRequest(client.tokenURL, method: "POST", headers: ["Accept": "application/json"])
    if let secret = client.clientSecret, !secretInForm {
      request.authenticator = BasicAuth(user: WebAddress.encode(client.clientID), password: WebAddress.encode(secret))
    } else if assertion == nil || !client.clientID.isEmpty {
      form["client_id"] = grant["client_id"] ?? client.clientID
      form["client_secret"] = grant["client_secret"] ?? client.clientSecret
    }
    request.attach(form: form, body: nil)
    return request
  }
}
