import Configuration
import Platform
import PluginKit
import TestSupport
import Testing

/// A plugin that asks for two addresses at once, and shows its options and the replies in its items.
private struct Twin: SourcePlugin {
  static let name = "twin"
  static let summary = "Costs ${1}: \"cheap\""
  static let every = Duration.seconds(900)
  static let budget: Budget? = Budget(rate: Rate(5, per: .seconds(1)))
  static let watch: String? = "[.title]"

  enum Order: String, OptionChoice { case new, top }

  struct Options: PluginOptions {
    @Secret("A key.") var pass: String
    @Option("An order.") var order = Order.new
    @Option("A count.", as: .range(1...9)) var count = 2
    @Option("A span.") var within = Duration.seconds(60)
    @Option("Words.") var words: [String] = []
    @Option("Where it is.", as: .url) var baseURL = "http://127.0.0.1"
  }

  let options: Options

  func publisher(in context: PollContext) -> some Publisher<Page, FetchError> {
    let first = HTTPRequest(options.baseURL + "/a", body: [0, 255], auth: .bearer(options.pass))
    let second = HTTPRequest(options.baseURL + "/b", query: Parameters([("tag", "x"), ("tag", "y")]))
    let data: JSONObject = [
      "order": .string(options.order.rawValue), "within": .string(options.within.readable),
      "isSet": .bool(options.$count),
    ]
    return context.http.send(first).zip(context.http.send(second)).map { first, second in
      Page([Item(kind: "pair", id: "\(first.body) \(second.status)", data: data)], cursor: [context.cursor])
    }
  }
}

struct PluginProgramTests {
  private let scheduler = VirtualScheduler()

  /// What the plugin sends after each message. All of them pass through their JSON.
  private func converse(_ lines: [JSON]) throws -> [[ProgramMessage]] {
    var sent: [JSON] = []
    let server = ProgramServer(PluginType(Twin.self), on: scheduler) { sent.append($0.json) }
    return try lines.map { line in
      server.receive(try #require(HostMessage(line)))
      scheduler.runUntilIdle()
      return try exchange(&sent, with: []).map { try ProgramMessage($0) }
    }
  }

  @Test func theManifestIsAPluginFileWithThePluginsDeclarations() throws {
    let folder = try TemporaryFolder()
    let manifest = PluginManifest.yaml(of: PluginType(Twin.self), program: "/opt/twin")
    _ = try folder.write("Plugins/Twin/plugin.yaml", manifest)
    let loader = ConfigurationLoader(plugins: [], environment: [:])
    let plugin = try #require(loader.plugins(besides: folder["plugins.yaml"]).first)
    #expect([plugin.name, plugin.summary, plugin.watch] == [Twin.name, Twin.summary, Twin.watch])
    #expect(plugin.every == Twin.every && plugin.budget == Twin.budget)
    let expected = PluginReference.table(of: PluginType(Twin.self).options)
      .replacing("1 to 9", with: "number").replacing("list of text", with: "list")
    #expect(PluginReference.table(of: plugin.options) == expected)
    withExtendedLifetime(folder) {}
  }

  @Test func requestsGoOneAtATimeAndPagesWaitForNext() throws {
    let options: JSON = ["pass": "hush", "order": "top", "count": 2, "within": 1.5, "words": .null]
    let sent = try converse([
      ["op": "poll", "options": options, "cursor": 7], HostMessage.reply(HTTPReply(body: [255, 1], url: "")).json,
      ["op": "reply", "status": 404, "body": ""], ["op": "next"],
    ])
    try #require(sent.map(\.count) == [1, 1, 1, 1])
    guard case .request(let first) = sent[0][0], case .request(let second) = sent[1][0],
      case .page(let page) = sent[2][0], case .done = sent[3][0]
    else { throw FetchError(.plugin, "it sent \(sent)") }
    #expect(first.body == [0, 255] && first.auth == .bearer("hush") && first.isConditional)
    #expect(second.url == "http://127.0.0.1/b" && second.query == Parameters([("tag", "x"), ("tag", "y")]))
    #expect(
      page.items == [
        Item(
          kind: "pair", id: "[255, 1] 404", data: ["order": "top", "within": "1s500ms", "isSet": false],
          raw: page.items[0].raw)
      ])
    #expect(page.cursor == [7])
  }

  @Test func aFailureAndWrongOptionsEndThePollAndTheNextOneWorks() throws {
    let poll: JSON = ["op": "poll", "options": ["pass": "hush"]]
    let sent = try converse([
      ["op": "poll", "options": ["pass": "hush", "count": 10]], poll,
      ["op": "failure", "type": "quota", "message": "spent"], poll,
    ])
    try #require(sent.map(\.count) == [1, 1, 1, 1])
    guard case .fail(let wrong) = sent[0][0], case .fail(let spent) = sent[2][0], case .request = sent[3][0]
    else { throw FetchError(.plugin, "it sent \(sent)") }
    #expect(wrong.message == "the options are wrong: count: expected a number from 1 to 9, found 10")
    #expect(spent == FetchError(.quota, "spent"))
  }
}
