import Expressions
import Platform
import PluginKit

/// One header or query parameter of `auth.sign`.
struct SignEntry: Sendable {
  let name: String
  let value: LateOption<String>
  /// Whether what it gives is masked. A time or a version is not, since records may well hold the same text.
  let isSecret: Bool
  /// The secrets that are written in it: a constant value, or the keys of its HMACs, which an error could quote.
  let secrets: [String]

  init(name: String, value: LateOption<String>) {
    self.name = name
    self.value = value
    let hasSecretName = Secrecy(name: name) == .certain
    guard case .template(let template, _) = value.input.setting else {
      isSecret = hasSecretName
      secrets = hasSecretName ? [try? value.input.json().text].compactMap { $0 } : []
      return
    }
    isSecret = hasSecretName || ["md5", "sha1", "sha256", "sha512"].contains(where: template.source.holds)
    let parts = template.source.split(separator: "\"", omittingEmptySubsequences: false).map(String.init)
    secrets = zip(parts, parts.dropFirst()).compactMap { before, quoted in
      ["hmac_sha1(", "hmac_sha256(", "hmac_sha512("].contains(where: before.withoutOuterSpace.hasSuffix) ? quoted : nil
    }
  }
}
