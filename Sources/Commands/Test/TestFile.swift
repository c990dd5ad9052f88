import Configuration
import Platform

/// A file of tests of a configuration.
struct TestFile {
  struct Test {
    var name = ""
    var start = Instant(unixSeconds: 1_767_225_600)
    var span = Duration.seconds(10)
    /// A folder of recorded replies, for requests that `replies` does not answer.
    var replay: String?
    var replies: [Reply] = []
    var inputValues: [(at: Duration, input: String, value: JSON)] = []
    var expectations: [(stream: String, records: [JSONObject])] = []
    /// A part of the URL of each request, in order; nil if the test does not say.
    var requests: [String]?
  }

  struct Reply: Sendable {
    /// A part of the URLs that it answers.
    var url = ""
    /// From when on it is the answer.
    var at = Duration.zero
    var delay = Duration.zero
    var status = 200
    var headers: Parameters = [:]
    var body = Bytes()
  }

  private(set) var configurationPath: String
  private(set) var environment: [String: String] = [:]
  private(set) var tests: [Test] = []
  private let folder: String
  private var mistakes: [Diagnostic] = []
  /// The length of the test that is being read.
  private var span = Duration.zero
  /// Where inputs and streams are named, to be checked once the configuration is known.
  private var mentions: [(member: YAMLNode.Member, isInput: Bool)] = []

  init(path: String) throws(Diagnostics) {
    let root = try YAMLNode(reading: path)
    folder = Path.folder(of: path)
    configurationPath = Path.join(folder, "plugins.yaml")
    let keys = mapping(root, keys: ["config", "env", "tests"])
    if let config = text(keys["config"]) { configurationPath = Path.join(folder, config) }
    for member in members(keys["env"]) { environment[member.key] = text(member.value) }
    tests = (keys["tests"]?.asList ?? []).map { test($0) }
    if tests.isEmpty { mistakes.append(Diagnostic("there are no `tests`", at: root.position)) }
    guard mistakes.isEmpty else { throw Diagnostics(mistakes) }
  }

  func check(against configuration: Configuration) throws(Diagnostics) {
    let inputs = configuration.inputs.map(\.name)
    let all =
      inputs + configuration.feeds.map(\.name) + configuration.streams.map(\.name) + [
        BuiltInStream.errors, BuiltInStream.health,
      ]
    let unknown = mentions.filter { !($0.isInput ? inputs : all).contains($0.member.key) }.map { member, isInput in
      let advice = hint(for: member.key, among: isInput ? inputs : all)
      return Diagnostic(
        "the configuration has no \(isInput ? "input" : "feed or stream") '\(member.key)'\(advice)", at: member.position
      )
    }
    guard unknown.isEmpty else { throw Diagnostics(unknown) }
  }

  private mutating func test(_ node: YAMLNode) -> Test {
    let keys = mapping(node, keys: ["name", "start", "for", "replay", "replies", "inputs", "expect", "requests"])
    var test = Test()
    test.name = text(keys["name"]) ?? "unnamed"
    test.start = value(keys["start"], "a time such as 2026-03-01T00:00:00Z") { Instant(parsing: $0) } ?? test.start
    test.span = duration(keys["for"]) ?? test.span
    span = test.span
    test.replay = value(keys["replay"], "a folder that exists") { [folder] in
      Files.exists(Path.join(folder, $0)) ? Path.join(folder, $0) : nil
    }
    test.replies = (keys["replies"]?.asList ?? []).map { reply($0) }
    for moment in keys["inputs"]?.asList ?? [] {
      let keys = mapping(moment, keys: ["at", "set"])
      let time = time(keys["at"]) ?? .zero
      for member in members(keys["set"]) {
        mentions.append((member, true))
        test.inputValues.append((time, member.key, member.value.json))
      }
    }
    for member in members(keys["expect"]) {
      mentions.append((member, false))
      test.expectations.append((member.key, member.value.asList.map { expectedRecord($0) }))
    }
    test.requests = keys["requests"]?.asList.compactMap { text($0) }
    if test.expectations.isEmpty && test.requests == nil {
      mistakes.append(Diagnostic("a test needs `expect` or `requests`", at: node.position))
    }
    return test
  }

  private mutating func expectedRecord(_ node: YAMLNode) -> JSONObject {
    let fields = ["at"] + Record.names + Record.Extra.allCases.map(\.rawValue)
    return JSONObject(
      members(node).map { member in
        let field = String(member.key.prefix { $0 != "." })
        if !fields.contains(field) { report(unknownKey: field, at: member.position, among: fields) }
        if member.key == "at" { return ("at", JSON(time(member.value)?.readable)) }
        // An id is text, however it is typed.
        return (member.key, ["id", "parent"].contains(member.key) ? JSON(member.value.text) : member.value.json)
      })
  }

  private mutating func reply(_ node: YAMLNode) -> Reply {
    let keys = mapping(node, keys: ["url", "at", "delay", "status", "headers", "body", "file"])
    var reply = Reply(
      url: text(keys["url"]) ?? "", at: time(keys["at"]) ?? .zero, delay: duration(keys["delay"]) ?? .zero)
    reply.status =
      value(keys["status"], "a status from 100 to 599") { Int($0).flatMap { (100...599).contains($0) ? $0 : nil } }
      ?? 200
    for member in members(keys["headers"]) { reply.headers[member.key.lowercased()] = text(member.value) }
    if let body = keys["body"] {
      reply.body = body.text.map { Bytes($0.utf8) } ?? body.json.serialized
      if body.text == nil && reply.headers["content-type"] == nil { reply.headers["content-type"] = "application/json" }
    }
    reply.body =
      value(keys["file"], "a file that can be read") { [folder] in try? Files.read(Path.join(folder, $0)) }
      ?? reply.body
    return reply
  }

  // MARK: Values

  private mutating func members(_ node: YAMLNode?) -> [YAMLNode.Member] {
    guard let node, !node.isNull else { return [] }
    if node.members == nil { mistakes.append(Diagnostic("expected a mapping", at: node.position)) }
    return node.members ?? []
  }

  private mutating func mapping(_ node: YAMLNode, keys: [String]) -> [String: YAMLNode] {
    var found: [String: YAMLNode] = [:]
    for member in members(node) where !member.key.hasPrefix("x-") {
      if let key = keys.first(where: { $0.looseName == member.key.looseName }) {
        found[key] = member.value
      } else {
        report(unknownKey: member.key, at: member.position, among: keys)
      }
    }
    return found
  }

  private mutating func report(unknownKey key: String, at position: Position, among keys: [String]) {
    let advice = hint(for: key, among: keys, otherwise: "the keys are \(keys.joined(separator: ", "))")
    mistakes.append(Diagnostic("unknown key '\(key)'\(advice)", at: position))
  }

  private mutating func value<Value>(_ node: YAMLNode?, _ wanted: String, _ read: (String) -> Value?) -> Value? {
    guard let node else { return nil }
    let value = node.text.flatMap(read)
    if value == nil { mistakes.append(Diagnostic("expected \(wanted)", at: node.position)) }
    return value
  }

  private mutating func text(_ node: YAMLNode?) -> String? { value(node, "text") { $0 } }

  private mutating func time(_ node: YAMLNode?) -> Duration? {
    guard let node, let time = duration(node) else { return nil }
    if time > span { mistakes.append(Diagnostic("this is after the test's end; raise `for`", at: node.position)) }
    return time
  }

  private mutating func duration(_ node: YAMLNode?) -> Duration? {
    value(node, "a duration such as 30s or 5m") { try? Quantities.duration($0) }
  }
}
