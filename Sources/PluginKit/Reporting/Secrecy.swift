import Platform

/// How sure it is that a value is a secret, when only its name says so.
package enum Secrecy: Sendable {
  /// The name ends as a secret's does, but the value is most likely ordinary data, as with `projectKey: PLATFORM`.
  /// It is masked in messages. Records keep it, since they may need it in their ids and addresses.
  case possible
  /// It is masked everywhere.
  case certain

  /// Words before `key` or `token` that name a credential.
  private static let credentialWords = [
    "access", "account", "admin", "api", "app", "application", "auth", "bearer", "bot", "client", "consumer", "dev",
    "developer", "license", "master", "pass", "private", "refresh", "secret", "security", "service", "session",
    "signing", "subscription", "user",
  ]
  /// Words before `key` that name a piece of data.
  private static let dataWords = [
    "cache", "category", "dataset", "foreign", "group", "issue", "object", "order", "partition", "project", "row",
    "series", "sort", "space", "taxon",
  ]

  /// For a variable or a header, which mostly holds a credential. Nil if the name is no secret's.
  package init?(name: String) {
    guard Secrets.isSecret(name: name) else { return nil }
    let name = name.looseName
    self = Self.dataWords.contains { name.hasSuffix($0 + "key") } ? .possible : .certain
  }

  /// For a parameter of a query, form or body, where an unusual name is judged by its value.
  package init?(parameter name: String, value: String) {
    guard let byName = Secrecy(name: name) else { return nil }
    let name = name.looseName
    guard byName == .certain, let ending = ["key", "token"].first(where: name.hasSuffix), name != ending else {
      self = byName
      return
    }
    let namesCredential = Self.credentialWords.contains { name.hasSuffix($0 + ending) }
    self = namesCredential || Self.looksGenerated(value) ? .certain : .possible
  }

  /// Whether a value is unlike the words that people choose: it has a digit, or twenty letters in a row.
  private static func looksGenerated(_ value: String) -> Bool {
    value.utf8.contains(where: \.isASCIIDigit) || value.utf8.split { !$0.isASCIILetter }.contains { $0.count >= 20 }
  }
}
