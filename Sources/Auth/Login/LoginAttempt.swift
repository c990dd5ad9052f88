import Expressions
import Hashing
import Platform
import PluginKit

/// One sign-in of `auth.login`: the page, if there is one, and then the login itself.
struct LoginAttempt {
  let options: LoginOptions
  /// What the option `token` reads besides the reply.
  let scope: Scope
  let context: SignInContext

  func run(then: @escaping (Result<AuthSession, FetchError>) -> Void) {
    guard let page = options.page else { return logIn(request(to: options.url.address), inputs: [:], then: then) }
    context.send(request(to: (page.url ?? options.url).address)) { result in
      do throws(FetchError) {
        let reply = try result.get()
        // Some sites show their form under a 401 or 403.
        guard reply.isSuccess || reply.status == 401 || reply.status == 403 else {
          throw Self.failure(reply, of: "the login's page")
        }
        var login = request(to: options.url.address)
        login.cookies = reply.cookies(at: context.now)
        login.headers.setUnlessGiven("Referer", reply.url)
        logIn(login, inputs: options.body == nil ? try page.inputs(in: reply) : [:], then: then)
      } catch {
        then(.failure(error))
      }
    }
  }

  private func request(to address: WebAddress) -> HTTPRequest {
    var request = HTTPRequest(address.description)
    guard address.origin == options.url.address.origin else { return request }
    request.headers = options.headers ?? [:]
    request.authenticator = options.auth?.authenticator
    return request
  }

  private func logIn(
    _ request: HTTPRequest, inputs: Parameters, then: @escaping (Result<AuthSession, FetchError>) -> Void
  ) {
    let given = options.form?.parameters ?? [:]
    let form = Parameters(inputs.entries.filter { given[$0.name] == nil } + given.entries)
    var request = request
    request.attach(form: options.form == nil && form.entries.isEmpty ? nil : form, body: options.body)
    request.method = options.method ?? (request.body == nil ? "GET" : "POST")
    context.send(request) { result in
      then(Result { () throws(FetchError) in try session(from: result.get()) })
    }
  }

  private func session(from reply: HTTPReply) throws(FetchError) -> AuthSession {
    // After a form, sites redirect to a page of their choice. Django's default one does not even exist.
    let hasLandedElsewhere = options.token == nil && reply.redirection != nil && [403, 404].contains(reply.status)
    guard reply.isSuccess || hasLandedElsewhere else { throw Self.failure(reply, of: "the login") }
    let cookies = reply.cookies(at: context.now)
    // A session of cookies alone still needs a token, by which the gate tells it from the one before.
    let label = Digest(of: cookies.json).followed(by: Digest(of: context.now.description)).hex
    var session = AuthSession(token: try token(in: reply) ?? label, renewAt: options.expires.map { context.now + $0 })
    session.cookies = cookies
    return session
  }

  /// Nil without the option `token`. The errors show nothing of the reply, which may hold a token elsewhere.
  private func token(in reply: HTTPReply) throws(FetchError) -> String? {
    guard let expression = options.token else { return nil }
    let body = (try? JSON(parsing: reply.body, maxDepth: reply.maxDepth)) ?? .string(reply.body.text.withoutOuterSpace)
    var scope = scope
    scope.variables["headers"] = reply.headers.json
    if let token = (try? expression.first(body, in: scope))?.filledText, token.isFitForHeader { return token }
    let keys = body.object.map { ", whose keys are \($0.keys.prefix(20).joined(separator: ", ").shortened(to: 200))" }
    throw FetchError(.auth, "auth.login.token: '\(expression.source)' finds no token in the login's reply\(keys ?? "")")
  }

  private static func failure(_ reply: HTTPReply, of subject: String) -> FetchError {
    var error = FetchError(reply, as: FetchError.Kind(signInStatus: reply.status))
    error.message = "\(subject) answered \(error.message)"
    return error
  }
}
