import Configuration
import Testing

/// Files as people type and paste them.
struct TypingTests {
  @Test func aSlipGetsAdviceThatNamesIt() throws {
    let cases: KeyValuePairs = [
      webFeed("file: Madrid,ES"): "unknown option 'ES'; inside {…}, quote a value that holds a comma",
      webFeed(keys: "headers: {a: b}"): "(a plugin's options go under 'with')",
      "```yaml\n" + webFeed() + "```\n": "1:1: remove this line; it is Markdown's, and no part of the YAML",
      "feeds:\n  a:\n    plugin: ticks\n    every:\u{A0}5m\n": "4:11: this is a no-break space; type a plain one",
      "feeds:\n  a:\n    every:\u{A0}5m\n    plugin: ticks\n": "3:11: this is a no-break space; type a plain one",
    ]
    for (text, ending) in cases { #expect(try Workspace().messages(text).hasSuffix(ending), "\(text)") }
  }

  @Test func aHeadersNameIsChecked() throws {
    let advice = "a header's name is one word of ASCII, without spaces, ':' or brackets"
    #expect(try Workspace().messages(webFeed("headers: {User Agent: a, X-Fine_1: b}")) == "2:64: " + advice)
    let sink = "sinks: {s: {type: webhook, url: 'http://127.0.0.1/', headers: {'Accept:': a}}}"
    #expect(try Workspace().messages(webFeed("query: {any name: a}") + sink) == "3:64: " + advice)
  }

  @Test func choicesMayBeJoinedByCommas() throws {
    #expect(
      try Workspace().load(webFeed(keys: "emit: 'added, removed'")).feeds[0].emit == .changes([.added, .removed]))
  }

  @Test func aProgramsInheritedSecretsAreKnown() throws {
    let space = try Workspace(environment: ["MY_TOKEN": "token-of-the-test", "HOME": "/home/of-the-test"])
    #expect(try space.load(webFeed()).secrets == [])
    #expect(try space.load(webFeed() + "sinks: {s: {type: exec, command: cat}}").secrets == ["token-of-the-test"])
  }

  @Test func aValueThatIsSecretOnlyByItsNameIsAPossibleSecret() throws {
    let space = try Workspace(environment: ["PROJECT_KEY": "PLATFORM", "NEWS_KEY": "opensesame"])
    let configuration = try space.load(
      """
      feeds:
        a:
          plugin: web
          with:
            url: http://127.0.0.1/?group_key=updated_at
            query: {p: "${PROJECT_KEY}", sort_key: created_at, view_key: "${NEWS_KEY}"}
      """)
    #expect(configuration.secrets == ["opensesame"])
    #expect(Set(configuration.possibleSecrets).isSuperset(of: ["PLATFORM", "created_at", "updated_at"]))
  }

  @Test func aShortSecretInAListedURLIsKnownWithItsName() throws {
    let secrets = try Workspace().load(webFeed(keys: "forEach: ['http://127.0.0.1/?token=hush']")).secrets
    #expect(Secrets(secrets).masked("/?token=hush") == "/?***")
  }
}
