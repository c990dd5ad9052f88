import Auth
import Platform

/// A test of a plugin, written as a JSON file: options, replies, and what must come of them.
public struct PluginCase: Sendable, CustomStringConvertible {
  public let path: String

  public init(path: String) { self.path = path }

  /// The cases in a folder: each `NAME.json`, but not a sample, which is `NAME.reply.json` or has another ending.
  public static func all(in folder: String) throws -> [PluginCase] {
    try Files.list(folder).filter { $0.hasSuffix(".json") && !$0.hasSuffix(".reply.json") }
      .map { PluginCase(path: Path.join(folder, $0)) }
  }

  public var description: String { path.split(separator: "/").suffix(3).joined(separator: "/") }

  /// Where the plugin differs from the case or fails the conformance suite. An empty list is a pass.
  /// - Parameter cacheFolder: where a plugin that keeps files may put them.
  public func failures(of plugin: any SourcePlugin.Type, cacheFolder: String? = nil) throws -> [String] {
    let script = try JSON(parsing: Files.read(path))
    let expected = script["expect"]
    let exchanges = script["replies"].array ?? []
    try Self.allow(["options", "cursor", "position", "record", "replies", "expect"], in: script)
    try Self.allow(["items", "errors", "failure", "cursor", "position", "refused", "warnings"], in: expected)
    guard expected.object?.isEmpty == false else { throw Mistake(description: "the case expects nothing") }

    var tester: PluginTester
    do {
      tester = try PluginTester(
        plugin, options: .object(script["options"].object ?? [:]), folder: Path.folder(of: path))
    } catch {
      return Self.differences(.string(error.description), from: expected["refused"], at: "refused")
    }
    tester.cursor = script["cursor"]
    tester.position = script["position"]
    tester.record = script["record"]
    tester.cacheFolder = cacheFolder ?? tester.cacheFolder
    let replies = try exchanges.map(reply)
    let outcome = tester.poll(replies)
    let found: JSON = [
      "requests": .array(outcome.requests.map(\.json)), "items": .array(outcome.items.map { .object($0.fields) }),
      "errors": .array(outcome.errors.map(\.json)), "failure": outcome.failure?.json ?? .null,
      "cursor": outcome.cursor ?? .null, "position": outcome.position ?? .null,
      "warnings": .array(outcome.pages.flatMap(\.warnings).map(JSON.string)),
    ]
    var wanted: JSONObject = [
      "requests": .array(exchanges.map { .object($0["request"].object ?? [:]) }), "errors": [], "failure": .null,
    ]
    for (key, value) in expected.object ?? [:] { wanted[key] = value }
    let differences = Self.differences(found, from: .object(wanted), at: "")
    guard outcome.completion != nil else { return differences + ["the poll did not end"] }
    return differences + (replies.isEmpty ? [] : tester.violations(replies).map(\.description))
  }

  private struct Mistake: Error, CustomStringConvertible {
    let description: String
  }

  /// A misspelled key would make a check that cannot fail.
  private static func allow(_ keys: [String], in value: JSON) throws {
    guard let other = value.object?.keys.first(where: { !keys.contains($0) }) else { return }
    throw Mistake(description: "'\(other)' is not one of \(keys.joined(separator: ", "))")
  }

  private func reply(_ exchange: JSON) throws -> ScriptedReply {
    try Self.allow(["request", "status", "headers", "body", "file", "delay"], in: exchange)
    let status = exchange["status"].int ?? 200
    let body = exchange["body"]
    let headers = Parameters((exchange["headers"].object ?? [:]).map { ($0.key, $0.value.text ?? "") })
    var reply = ScriptedReply(text: body.string ?? "", status: status, headers: headers)
    if let name = exchange["file"].string {
      reply.body = try Files.read(Path.join(Path.folder(of: path), name))
    } else if body.string == nil, exchange.object?["body"] != nil {
      reply = ScriptedReply(json: body, status: status, headers: headers)
    }
    if let delay = exchange["delay"].string { reply.delay = try Quantities.duration(delay) }
    return reply
  }

  /// Only the expected keys of a mapping are compared, except in a query. A message need only contain the expected text.
  private static func differences(_ found: JSON, from expected: JSON, at place: String) -> [String] {
    switch (found, expected) {
    case (.object, .object(let members)) where !(place.hasPrefix("requests") && place.hasSuffix(".query")):
      return members.flatMap { differences(found[$0], from: $1, at: place.isEmpty ? $0 : "\(place).\($0)") }
    case (.array(let elements), .array(let wanted)) where elements.count == wanted.count:
      return elements.indices.flatMap { differences(elements[$0], from: wanted[$0], at: "\(place)[\($0)]") }
    case (.string(let text), .string(let part))
    where place == "refused" || place.hasSuffix(".message") || place.hasPrefix("warnings"):
      if text.firstRange(of: part) != nil { return [] }
    default:
      if found == expected { return [] }
    }
    return ["\(place): expected \(expected), found \(found)"]
  }
}

extension FetchError {
  fileprivate var json: JSON { ["type": .string(kind.rawValue), "status": JSON(status), "message": .string(message)] }
}

extension HTTPRequest {
  fileprivate var json: JSON {
    func mapping(_ entries: [(name: String, value: String)]) -> JSON {
      .object(JSONObject(entries.map { ($0.name, .string($0.value)) }))
    }
    let signIn: JSON = resolvedAuthenticator.map { .object([type(of: $0).name: $0.shownInTests]) } ?? .null
    return [
      "method": .string(method), "url": .string(String(url.prefix { $0 != "?" })),
      "query": mapping((WebAddress(url)?.query.entries ?? []) + query.entries), "headers": mapping(headers.entries),
      "body": body.map { (try? JSON(parsing: $0)) ?? .string($0.text) } ?? .null, "auth": signIn,
      "conditional": .bool(isConditional),
    ]
  }
}
