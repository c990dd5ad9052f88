import Hashing
import Platform

/// The secrets that the program knows, so that they can be masked wherever text leaves it.
package final class Secrets: Sendable {
  package static let mask = "***"
  /// What the configuration puts in place of a secret that is unset in a replay.
  package static let standIn = "replayed-secret"
  /// A shorter secret would match ordinary words, so it is masked only where a request of ours is shown.
  package static let shortest = Spellings.shortest

  private struct State {
    /// What is masked in records.
    var certain = Spellings()
    /// What is masked in messages: the certain secrets and the possible ones.
    var all = Spellings()
    var short: Set<String> = []
    /// The secrets that were added as passing, the oldest first.
    var passing: [String] = []
    /// Likewise the signatures of single requests. They come so fast that they would push the sessions out of `passing`.
    var signatures: [String] = []

    mutating func insert(_ secret: String, _ secrecy: Secrecy) {
      for spelling in Spellings.of(secret) {
        all.insert(spelling)
        if secrecy == .certain { certain.insert(spelling) }
      }
    }

    mutating func remove(_ secret: String) {
      for spelling in Spellings.of(secret) {
        all.remove(spelling)
        certain.remove(spelling)
      }
    }
  }

  private static let mostPassing = 256
  private let state = Locked(State())
  private var certain: Spellings { state.withLock { $0.certain } }
  private var all: Spellings { state.withLock { $0.all } }

  package init(_ secrets: [String] = []) { for secret in secrets { add(secret) } }

  /// Whether the name of a variable, header or query parameter ends as a secret's does. `Secrecy` says how sure that is.
  package static func isSecret(name: String) -> Bool {
    let name = name.looseName
    guard
      !["pagetoken", "nexttoken", "synctoken", "continuationtoken", "paginationtoken"].contains(where: name.hasSuffix)
    else { return false }
    return ["key", "token", "secret", "password", "authorization", "cookie"].contains(where: name.hasSuffix)
  }

  /// Whether a header or query parameter holds a secret. One of `pageTokens`, or a value from a URL there, is none.
  package static func isSecret(name: String, value: String, pageTokens: [String]) -> Bool {
    guard isSecret(name: name), name.looseName != "idempotencykey" else { return false }
    return !pageTokens.contains { $0 == value || WebAddress($0)?.query[name] == value }
  }

  // MARK: Adding

  package func add(_ secret: String, as secrecy: Secrecy = .certain) {
    state.withLock { state in
      guard secret.utf8.count >= Self.shortest else {
        if !secret.isEmpty { state.short.insert(secret) }
        return
      }
      state.passing.removeAll { $0 == secret }
      state.signatures.removeAll { $0 == secret }
      state.insert(secret, secrecy)
    }
  }

  /// Adds a secret that may be replaced again and again, such as a token. Only the latest of these are kept.
  package func add(passing secret: String, as secrecy: Secrecy = .certain) { add(secret, as: secrecy, to: \.passing) }

  /// Adds a secret that was made for one request. Only the latest of these are kept.
  package func add(signature: String) { add(signature, as: .certain, to: \.signatures) }

  private func add(_ secret: String, as secrecy: Secrecy, to latest: WritableKeyPath<State, [String]>) {
    guard secret.utf8.count >= Self.shortest else { return }
    let bytes = Bytes(secret.utf8)
    state.withLock { state in
      guard !(secrecy == .certain ? state.certain : state.all).contains(bytes) else { return }
      if !state.all.contains(bytes) { state[keyPath: latest].append(secret) }
      state.insert(secret, secrecy)
      guard state[keyPath: latest].count > Self.mostPassing else { return }
      let oldest = state[keyPath: latest].removeFirst()
      state.remove(oldest)
    }
  }

  // MARK: Messages

  /// A message with every secret masked, also one of which only a part is left beside an ellipsis.
  package func masked(_ message: String) -> String {
    let spellings = all
    guard !spellings.isEmpty else { return message }
    return spellings.maskedBesideEllipses(in: Bytes(spellings.masked(message).utf8)).text
  }

  /// One value of a request that we made, which is masked also if it is a short secret.
  /// A value of one or two characters is left alone, as it could be any page's number.
  package func maskedInQuery(_ value: String) -> String {
    let isShort = state.withLock { $0.short.contains(value) }
    return isShort && value.utf8.count > 2 ? Self.mask : all.masked(value)
  }

  /// The path of a request that we made. A short secret is masked where it ends a segment, as in `/botSECRET/send`.
  package func maskedInPath(_ path: String) -> String {
    let short = state.withLock { $0.short }
    let path = all.masked(path)
    guard !short.isEmpty else { return path }
    return path.split(separator: "/", omittingEmptySubsequences: false).map { segment in
      let length = (4..<Self.shortest).last { $0 <= segment.count && short.contains(String(segment.suffix($0))) }
      return length.map { String(segment.dropLast($0)) + Self.mask } ?? String(segment)
    }.joined(separator: "/")
  }

  // MARK: Data

  /// Whether there is no secret to mask in data.
  package var isEmpty: Bool { state.withLock { $0.certain.isEmpty } }

  package func appear(in value: JSON) -> Bool { certain.appear(in: value) }

  package func masked(_ bytes: Bytes) -> Bytes { certain.masked(bytes) }

  /// The value with secrets masked in its texts and keys. A number that holds one becomes text.
  package func masked(_ value: JSON) -> JSON { certain.masked(value) }

  /// The secrets that state of format 1 had masked in the records whose hashes it holds: the possible ones too.
  /// Nil if those are the same as today's.
  package var maskedInFormat1: Secrets? {
    let known = state.current
    guard known.all.count > known.certain.count else { return nil }
    let former = Secrets()
    former.state.withLock { $0 = State(certain: known.all, all: known.all) }
    return former
  }

  // MARK: Cursors

  /// A cursor must work again but may hold a key, so each secret in it becomes a mark that `unsealed` undoes.
  package func sealed(_ value: JSON) -> JSON {
    let spellings = certain
    return value.mapTexts { spellings.replaced(in: Bytes($0.utf8)) { Bytes(Self.seal($0).utf8) }.text }
  }

  package func unsealed(_ value: JSON) -> JSON {
    value.mapTexts { text in
      guard text.utf8.contains(1) else { return text }
      return all.spellings.reduce(Bytes(text.utf8)) { $0.replacing(Self.seal($1), by: $1.text) }.text
    }
  }

  private static func seal(_ spelling: Bytes) -> String { "\u{1}secret:\(Digest(of: spelling).hex.prefix(6))\u{1}" }
}
