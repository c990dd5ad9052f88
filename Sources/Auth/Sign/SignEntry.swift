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

  /// What is wrong with the key of an HMAC, as a trial shows. Any other failure may be due to the made-up request.
  var mistakeInKey: String? {
    let request: JSON = ["method": "GET", "path": "/", "query": "", "body": "{}", "time": 0]
    do {
      _ = try value.value(at: Instant(unixSeconds: 0), variables: ["request": request])
      return nil
    } catch {
      // The whole message would quote the template, and so the key.
      let mistakes = [
        "the key is not valid base64", "the key is not valid hex", "the key's encoding must be \"base64\" or \"hex\"",
      ]
      return mistakes.first { error.message.holds($0) }
    }
  }
}
