import PluginKit

/// A token that is signed here for each try, and sent as a bearer.
struct JWTAuth: AuthKind {
  static let name = "jwt"
  static let summary = "A JSON Web Token that is signed here and sent as `Authorization: Bearer`."

  private let signer: JWTSigner

  init(options signer: JWTSigner) { self.signer = signer }

  var secrets: [String] { [signer.secret] }

  func authorize(_ exchange: inout Exchange, in context: AuthContext) throws(FetchError) {
    let token = try signer.token(at: context.now)
    context.mask(token)
    exchange.headers.replace("Authorization", with: "Bearer " + token)
  }
}
