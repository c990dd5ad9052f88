import Expressions
import Hashing
import Platform
import PluginKit

/// A mapping whose keys are declared. Reading a value checks it against its key's form.
struct Section {
  let checker: Checker
  /// Where a message about the whole of it points.
  let position: Position
  private let keys: [Key]
  /// By declared name. A null value is here too, since it overrides a default.
  private(set) var members: [String: YAMLNode.Member] = [:]
  /// A required key that seems missing is then most likely misspelled, which has been reported.
  private var hasUnknownKeys = false

  /// Null is a section without keys.
  /// - Parameter noun: what messages call its keys.
  init(_ node: YAMLNode, keys: [Key], at position: Position? = nil, noun: String = "key", _ checker: Checker) {
    self.checker = checker
    self.keys = keys
    self.position = position ?? node.position
    if node.members == nil, !node.isNull {
      checker.report(node, isNot: "a mapping")
      hasUnknownKeys = true
    }
    for member in node.members ?? [] {
      guard let key = keys.key(named: member.key) else {
        reportUnknown(member, noun: noun)
        continue
      }
      if key.isSecret { checker.conceal(member.value) }
      if let first = members[key.name] {
        if !member.isInherited { checker.reportRepeated(member, first: first.position) }
      } else {
        members[key.name] = member
      }
    }
  }

  /// The value of a key that is set.
  subscript(key: Key) -> YAMLNode? { members[key.name].flatMap { $0.value.isNull ? nil : $0.value } }

  /// Those of `keys` that are written, in the file's order.
  func written(of keys: [Key]) -> [(key: Key, position: Position)] {
    keys.compactMap { key in members[key.name].map { (key: key, position: $0.position) } }
      .sorted { ($0.position.line, $0.position.column) < ($1.position.line, $1.position.column) }
  }

  /// Reports the required keys that are not set.
  /// - Parameter owner: what needs them, such as `the feed 'a'`.
  @discardableResult
  func requiring(for owner: String) -> Section {
    for key in keys where key.isRequired && self[key] == nil && !holdsNull(key) {
      reportMissing("'\(key.name)'", for: owner)
    }
    return self
  }

  private func holdsNull(_ key: Key) -> Bool { key.takesNull && members[key.name]?.value.isNull == true }

  func reportMissing(_ what: String, for owner: String) {
    if !hasUnknownKeys { checker.report("\(owner) needs \(what)", at: position) }
  }

  /// This section over its defaults. Where both have a mapping for one of `mergedKeys`, that is merged in turn.
  func over(_ defaults: Section?, merging mergedKeys: [Key] = [], except skipped: [Key] = []) -> Section {
    var result = self
    for (name, fallback) in defaults?.members ?? [:] where !skipped.contains(where: { $0.name == name }) {
      if members[name] == nil {
        result.members[name] = fallback
      } else if mergedKeys.contains(where: { $0.name == name }) {
        result.members[name]?.value.inherit(from: fallback.value)
      }
    }
    return result
  }

  /// A hash of the values of those keys that are set, in the order of their declaration.
  /// It is stored, so a new key may be declared anywhere, but the released keys must keep their order.
  func digest(of keys: [Key]? = nil) -> Digest {
    (keys ?? self.keys).reduce(Digest(of: "")) { digest, key in
      self[key].map { digest.followed(by: Digest(of: key.name)).followed(by: checker.digest(of: $0)) } ?? digest
    }
  }

  private mutating func reportUnknown(_ member: YAMLNode.Member, noun: String) {
    hasUnknownKeys = true
    let names = keys.map(\.name)
    if let nearest = nearestName(to: member.key, among: names), keys.key(named: nearest)?.isSecret == true {
      checker.conceal(member.value)
    }
    // In `{apiKey:abc}` the whole entry is the key.
    let name = String(member.key.prefix { $0 != ":" && $0 != "=" })
    var advice = name.suggestion(among: names)
    if name != member.key {
      advice = "; write 'key: value', with a space after the colon"
    } else if nearestName(to: name, among: names) == nil {
      // In `{city: Madrid,ES}` the comma ends the value, and what follows is a key without one.
      if member.value.text == "", member.value.isNull, !members.isEmpty, member.followsComma {
        advice = "; inside {…}, quote a value that holds a comma"
      } else if names.contains("with") {
        advice += " (a plugin's options go under 'with')"
      }
    }
    checker.report("unknown \(noun) \(name.quoted)\(advice)", at: member.position)
  }
}

// MARK: - Values

extension Section {
  /// Its keys are those that this section declares for it, which may be more than `key` has.
  func section(_ key: Key) -> Section? {
    self[key].map { Section($0, keys: (keys.key(named: key.name) ?? key).keys, checker) }
  }

  /// The entries of a mapping whose keys the user names.
  func entries(_ key: Key) -> [YAMLNode.Member] {
    guard let node = self[key] else { return [] }
    if node.members == nil { checker.report(node, isNot: "a mapping of names") }
    return node.members ?? []
  }

  func value(_ key: Key) -> JSON? {
    guard let node = self[key] else { return nil }
    guard case .value(let shape) = key.form else { preconditionFailure("'\(key.name)' is not declared as a value") }
    return checker.value(node, as: shape, isSecret: key.isSecret)
  }

  func text(_ key: Key) -> String? { value(key)?.string }
  func flag(_ key: Key) -> Bool? { value(key)?.bool }
  func integer(_ key: Key) -> Int? { value(key)?.int }
  func duration(_ key: Key) -> Duration? { integer(key).map { .microseconds($0) } }

  /// A duration that something waits or lasts for, which therefore cannot be zero.
  func period(_ key: Key) -> Duration? { self[key].flatMap(checker.period) }

  func size(_ key: Key) -> Int? {
    guard let bytes = integer(key) else { return nil }
    if bytes == 0 { checker.report("expected a size above zero", at: self[key]?.position) }
    return bytes
  }

  func expression(_ key: Key, variables: Set<String> = []) -> Expression? {
    self[key].flatMap { checker.expression($0, variables: variables) }
  }

  /// The keys that are declared as settings, as a mapping.
  func settings(_ reading: Reading) -> Setting {
    .mapping(
      keys.compactMap { key in
        if holdsNull(key) { return (key.name, Setting.value(.null)) }
        guard let node = self[key], case .setting(let shape) = key.form else { return nil }
        var reading = reading
        reading.isSecret = reading.isSecret || key.isSecret
        reading.option = key.name
        reading.variables?.formUnion(key.variables)
        return checker.setting(node, as: shape, reading).map { (key.name, $0) }
      })
  }

  /// Where an option such as `auth.basic.user` or `rules.2.status` is written; else the nearest place above it.
  func position(ofOption path: String?) -> Position? {
    let names = (path ?? "").split(separator: ".").map(String.init)
    guard let top = names.first.flatMap({ members[$0] }) else { return nil }
    var node = top.value
    var position = top.position
    for name in names.dropFirst() {
      if let member = node.members?.first(where: { $0.key.looseName == name.looseName }) {
        node = member.value
        position = member.position
      } else if let number = Int(name), number > 0, let element = node.elements?.dropFirst(number - 1).first {
        node = element
        position = element.position
      }
    }
    return position
  }
}

extension [Key] {
  func key(named name: String) -> Key? {
    if let exact = first(where: { $0.name == name }) { return exact }
    let loose = name.looseName
    return first { $0.name.looseName == loose }
  }
}

extension YAMLNode.Member {
  fileprivate var followsComma: Bool {
    position.file.line(position.line).unicodeScalars.prefix(position.column - 1).reversed().first { $0 != " " } == ","
  }
}

extension YAMLNode {
  /// Takes the members that it lacks from another mapping.
  mutating func inherit(from other: YAMLNode) {
    guard var members, let more = other.members else { return }
    let own = Set(members.map { $0.key.lowercased() })
    for var member in more where !own.contains(member.key.lowercased()) {
      member.isInherited = true
      members.append(member)
    }
    content = .mapping(members)
  }
}

extension Checker {
  func reportRepeated(_ member: YAMLNode.Member, first: Position) {
    report(
      "repeated key \(member.key.quoted); it is also \(first.place(seenFrom: member.position))", at: member.position)
  }
}

extension Position {
  /// `on line 3`, or `at other.yaml:3:1`.
  func place(seenFrom other: Position) -> String { file === other.file ? "on line \(line)" : "at \(self)" }
}
