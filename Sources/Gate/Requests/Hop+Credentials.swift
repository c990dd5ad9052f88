import Auth
import Hashing
import Platform
import PluginKit

// Which parts of a request are credentials, and how they are kept from other origins.
extension Hop {
  /// Headers that say nothing of who is asking, and so may go to any origin.
  private static let harmlessHeaders: Set = [
    "accept", "accept-encoding", "accept-language", "cache-control", "content-type", "idempotency-key",
    "if-modified-since", "if-none-match", "range", "user-agent",
  ]

  /// Masks the credentials that the request carries, in case the service echoes them.
  func maskCredentials() {
    guard isNamed else { return }
    func mask(_ value: String, as secrecy: Secrecy?) {
      knownSecrets.add(passing: value, as: secrecy ?? .certain)
      // The token in `Bearer TOKEN` may come back alone.
      guard value.utf8.contains(0x20), let token = value.split(separator: " ").last else { return }
      knownSecrets.add(passing: String(token), as: secrecy ?? .certain)
    }
    for (name, value) in request.headers.entries where hasSecretName(name, value) {
      mask(value, as: Secrecy(name: name))
    }
    for (name, value) in address.query.entries where hasSecretName(name, value) {
      mask(value, as: Secrecy(parameter: name, value: value))
    }
    // A signature is as good as the key while it lasts. The time that it signs is no secret.
    for value in request.volatileParameters.compactMap({ request.query[$0] }) where Int(value) == nil {
      knownSecrets.add(passing: value)
    }
    for secret in request.authenticator?.secrets ?? [] { knownSecrets.add(passing: secret) }
  }

  /// A short hash of the request's credentials, which tells one key's rate limit from another's. Requests without
  /// credentials share one. It is stored, so only a few digits of the hash are used.
  var credentialID: String {
    let entries = (request.headers.entries + address.query.entries).filter { name, value in
      !request.volatileParameters.contains(name) && isSecret(name, value) && Secrecy(name: name) != .possible
    }
    var credentials = entries.map(\.value).sorted()
    if let kind = request.authenticator as? any SessionAuthKind { credentials.append(kind.sessionKey.hex) }
    credentials += request.authenticator?.secrets ?? []
    // The path of a webhook is its key.
    if policy.plugin == nil { credentials.append(address.path) }
    return String(Digest(of: .array(credentials.map(JSON.string))).hex.suffix(6))
  }

  /// Removes the authenticator, the client certificate, and every header that is neither harmless nor kept.
  mutating func dropCredentials(keepingHeaders isKept: (_ name: String, _ value: String) -> Bool = { _, _ in false }) {
    request.headers.entries.removeAll { !Self.harmlessHeaders.contains($0.lowercased()) && !isKept($0, $1) }
    request.authenticator = nil
    request.tls.cert = nil
    request.tls.key = nil
  }

  mutating func dropCredentialsForFetchedURL() {
    let original = self
    // If the configuration names no origin at all, its headers can only be meant for fetched URLs.
    dropCredentials { original.policy.namedOrigins.isEmpty && !original.isSecret($0, $1) }
    request.query.entries.removeAll { original.isSecret($0, $1) }
    // The URL's own parameters stay unless they hold a secret of ours, because a signed link needs its token.
    let query = address.query.entries
    let kept = query.filter { knownSecrets.masked($0.value) == $0.value }
    if kept.count < query.count { address.query = Parameters(kept) }
  }

  /// A redirect or a next link may repeat the parameters that `auth` added to the request before it.
  mutating func dropEarlierSignature() {
    guard let names = request.authenticator?.addedParameters, !names.isEmpty else { return }
    let query = address.query.entries
    let kept = query.filter { !names.contains($0.name) }
    if kept.count < query.count { address.query = Parameters(kept) }
  }

  /// A user and password in the URL go as a header, so that no reply or recording carries them in its URL.
  mutating func moveUserInfoToHeader() {
    guard let userInfo = address.userInfo.take(), request.authenticator == nil else { return }
    let user = userInfo.prefix { $0 != ":" }
    let password = userInfo[user.endIndex...].dropFirst()
    request.authenticator = BasicAuth(
      user: WebAddress.decode(String(user)), password: WebAddress.decode(String(password)))
  }

  private func hasSecretName(_ name: String, _ value: String) -> Bool {
    Secrets.isSecret(name: name, value: value, pageTokens: request.pageTokens)
  }

  private func isSecret(_ name: String, _ value: String) -> Bool {
    hasSecretName(name, value) || knownSecrets.masked(value) != value
  }
}
