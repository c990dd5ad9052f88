import Hashing
import Platform
import PluginKit

/// One reading of a configuration: it turns nodes into values, and gathers mistakes, secrets and files on the way.
///
/// A method that gives nil has reported why, or was given a value that is not set. Its caller goes on with the rest.
final class Checker {
  /// A `${…}` without a value.
  struct Unset {
    let name: String
    let diagnostic: Diagnostic
  }

  var environment: [String: String]
  let isReplay: Bool
  private(set) var files = OrderedTexts()
  private(set) var secrets = OrderedTexts()
  private(set) var possibleSecrets = OrderedTexts()
  /// The hosts that URLs name.
  var hosts: Set<String> = []
  var notices: [String] = []
  var hasInheritedSecrets = false
  private var mistakes: [Diagnostic] = []
  private var concealed: [YAMLNode] = []
  /// Not nil inside `forgivingUnset`.
  private var forgiven: [Unset]?
  /// Rises with every mistake, and with every unset variable until it has been forgiven.
  private(set) var faults = 0

  init(environment: [String: String], isReplay: Bool) {
    self.environment = environment
    self.isReplay = isReplay
  }

  var isForgiving: Bool { forgiven != nil }

  func report(_ message: String, at position: Position?) { report([Diagnostic(message, at: position)]) }

  func report(_ diagnostics: [Diagnostic]) {
    mistakes += diagnostics
    faults += diagnostics.count
  }

  func report(_ unset: Unset) {
    faults += 1
    if isForgiving { forgiven?.append(unset) } else { mistakes.append(unset.diagnostic) }
  }

  /// Reports a value of the wrong kind.
  func report(_ node: YAMLNode, isNot wanted: String) {
    let found: String? =
      switch node.content {
      case .scalar(let text, _): node.isNull ? "nothing" : text.quoted
      case .list: "a list"
      case .mapping: "a mapping"
      case .unreadable: nil
      }
    if let found { report("expected \(wanted), found \(found)", at: node.position) } else { faults += 1 }
  }

  /// Runs `body`, handing back the unset variables that it meets instead of reporting them.
  func forgivingUnset<Result>(if condition: Bool = true, _ body: () -> Result) -> (result: Result, unset: [Unset]) {
    guard condition else { return (body(), []) }
    let outer = forgiven
    forgiven = []
    defer { forgiven = outer }
    let result = body()
    faults -= forgiven?.count ?? 0
    return (result, forgiven ?? [])
  }

  func watch(_ path: String) { files.add(Path.absolute(path)) }

  /// Notes a value that must be masked.
  func keep(secret: String, as secrecy: Secrecy = .certain) {
    guard !secret.isEmpty else { return }
    if secrecy == .certain { secrets.add(secret) } else { possibleSecrets.add(secret) }
  }

  /// Keeps a value out of the lines that messages show.
  func conceal(_ node: YAMLNode) {
    if node.text != nil { concealed.append(node) }
    (node.elements ?? node.members?.map(\.value))?.forEach(conceal)
  }

  /// Ends the reading: the value if all went well, else every mistake.
  func finish<Value>(_ value: Value?) throws(Diagnostics) -> Value {
    if let value, mistakes.isEmpty { return value }
    // Preparing a secret for masking takes time, so of what may be thousands take only those that a message holds.
    let messages = mistakes.map(\.message).joined(separator: "\n")
    let shown = (secrets.all + possibleSecrets.all + concealed.compactMap(\.text)).filter {
      !$0.hasPrefix("${") && messages.holds($0)
    }
    let censor = Censor(secrets: Secrets(shown), concealed: concealed)
    throw Diagnostics(mistakes, files: files.all, censor: censor)
  }
}

/// Texts in the order in which each first came.
struct OrderedTexts {
  private(set) var all: [String] = []
  private var seen: Set<ByteKey> = []

  func contains(_ text: String) -> Bool { seen.contains(ByteKey(text)) }

  mutating func add(_ text: String) { if seen.insert(ByteKey(text)).inserted { all.append(text) } }
}
