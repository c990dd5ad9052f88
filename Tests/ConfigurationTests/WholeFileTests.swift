import Configuration
import Expressions
import Testing

struct WholeFileTests {
  @Test func aSinkReadsNamesGlobsOrWhatNoStreamReads() throws {
    let space = try Workspace()
    let graph = """
      inputs: {news-topic: a}
      feeds: {news-a: {plugin: ticks}, other: {plugin: ticks}}
      streams: {news-b: {from: news-a}}

      """
    #expect(try space.load(graph).sinks.map(\.from) == [["other", "news-b"]])
    let sinks = try space.load(
      graph + "sinks: {a: {type: stdout, from: [errors, 'news-*', news-a]}, b: {type: stdout, from: '*'}}")
    #expect(sinks.sinks.map(\.from) == [["errors", "news-a", "news-b"], ["news-a", "other", "news-b"]])
  }

  @Test func includedFilesAreMergedAndKeepTheirOwnFolder() throws {
    let space = try Workspace([
      "100%/a.yaml": "include: ../100%/*.yaml\nsinks: {out: {type: file, path: '%Y.csv', columns: [ID, data.n]}}",
      "100%/b.yaml": webFeed("file: list.txt") + "limits: {depth: 9}",
      "100%/.#b.yaml": "[",
    ])
    let configuration = try space.load("include: ['100%/*.yaml', 'none/*.yaml']\nlimits: {bodySize: 1KB}")
    #expect(try configuration.feeds[0].source.options()["file"].string?.hasSuffix("/100%/list.txt") == true)
    #expect([configuration.limits.depth, configuration.limits.bodySize] == [9, 1024])
    #expect(configuration.files.contains(space.folder["none/*.yaml"]))
    #expect(configuration.sinks[0].plugin?.destination == .path(space.folder["100%%/%Y.csv"]))
    let repeated = space.messages("include: 100%/b.yaml\nfeeds: {a: {plugin: ticks}}")
    #expect(repeated == "100%/b.yaml:2:3: repeated key 'a'; it is also at plugins.yaml:2:9")
  }

  @Test func budgetsReplaceThoseOfThePluginsInUse() throws {
    let space = try Workspace()
    let (perSecond, one) = (Budget(rate: Rate(5, per: .seconds(1))), Budget(connections: 1))
    let cases: [(String, [String: Budget])] = [
      ("feeds: {}", [:]), (webFeed(), ["web": perSecond]), (webFeed() + "budgets: {web: {}}", [:]),
      (webFeed() + "budgets: {WEB: {connections: 1}, '*.A.com': {rate: 5/s}}", ["web": one, "*.a.com": perSecond]),
      (
        webFeed().replacing("127.0.0.1", with: "api") + "budgets: {api: {connections: 1}}",
        ["web": perSecond, "api": one]
      ),
    ]
    for (text, expected) in cases { #expect(try space.load(text).budgets.byKey == expected, "\(text)") }
  }

  @Test func stateAndLimitsAreRead() throws {
    let space = try Workspace()
    let states: [(String, StateDefinition.Location)] = [
      ("", .folder(space.folder[".scheduler"])), ("path: var", .folder(space.folder["var"])), ("path: none", .nowhere),
      ("url: 'postgres:///a'", .postgres(url: "postgres:///a")),
    ]
    for (keys, expected) in states { #expect(try space.load("state: {\(keys)}").state.location == expected) }
    let hosts: [(String, Limits.PrivateHosts)] = [
      ("true", .all), ("false", .only([])), ("NAS.local", .only(["nas.local"])),
      ("['[::1]', '*.lan']", .only(["::1", "*.lan"])),
    ]
    for (text, expected) in hosts {
      #expect(try space.load("limits: {allowPrivate: \(text)}").limits.allowPrivate == expected)
    }
  }

  @Test func aLongChainOfStreamsNeedsNoDeepStack() throws {
    let chain = (0..<2000).map { "  s\($0): {from: s\($0 + 1)}\n" }.joined()
    #expect(try Workspace().load("inputs: {s2000: 1}\nstreams:\n" + chain).sinks[0].from == ["s0"])
  }

  @Test func theSchemaHoldsEveryPluginsOptions() {
    let schema = ConfigurationSchema.json(plugins: Workspace.plugins, sinks: [])
    let feed = schema["properties"]["feeds"]["additionalProperties"]
    #expect(feed["allOf"][0]["if"]["properties"]["plugin"]["const"] == "web")
    #expect(feed["allOf"][0]["then"]["properties"]["with"]["$ref"] == "#/definitions/options-of-web")
    let pageSize = schema["definitions"]["options-of-web"]["properties"]["pageSize"]
    #expect(
      [pageSize["default"], pageSize["description"], pageSize["anyOf"][0]["maximum"]] == [20, "Items on a page.", 100])
  }
}
