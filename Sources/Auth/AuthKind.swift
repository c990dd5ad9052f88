import PluginKit

/// The kinds of `auth`. Their order is part of a feed's fingerprint, so a new kind goes at the end.
let authKinds: [any AuthKind.Type] = [
  BearerAuth.self,
  BasicAuth.self,
  OAuth2Auth.self,
  DigestAuth.self,
  LoginAuth.self,
  JWTAuth.self,
  AWSAuth.self,
  SignAuth.self,
]

/// One kind of `auth`: its key, its options, and, as an `Authenticator`, what it adds to a request.
///
/// `check`, `schema` and the tables of options follow from this declaration.
package protocol AuthKind: Authenticator {
  /// What users write under the kind's key: a `PluginOptions` struct, or a single value.
  associatedtype Options: OptionValue

  /// One line of help for the key.
  static var summary: String { get }
  /// Whether the whole value is a secret. A struct of options marks its secrets with `@Secret` instead.
  static var isSecret: Bool { get }
  /// The options that are URLs for signing in, each as its path of keys. Fetched data may not choose their origins.
  static var signInURLs: [[String]] { get }

  /// Nil if these options mean "no credentials", as an empty token does.
  init?(options: Options)
  /// Nil unless this kind is the one that a Swift plugin means by the value. By default it is always nil.
  init?(_ authentication: Authentication)
}

extension AuthKind {
  package static var isSecret: Bool { false }
  package static var signInURLs: [[String]] { [] }
  package init?(_ authentication: Authentication) { nil }
}

extension HTTPRequest {
  /// What signs this request, whether it was given as the option `auth` or as an `Authentication`.
  package var resolvedAuthenticator: (any Authenticator)? {
    if let authenticator { return authenticator }
    guard let auth else { return nil }
    for kind in authKinds {
      if let found = kind.init(auth) { return found }
    }
    return nil
  }
}
