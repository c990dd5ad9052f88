import Configuration
import Testing

struct DeclaredPluginTests {
  private let mine = """
    name: mine
    summary: Releases of mine
    options:
      repo: {required: true}
      pass: {secret: true}
      perPage: {default: 30}
    every: 2h
    watch: .url
    budget: {quota: 60/h}
    plugin: web
    with:
      url: http://127.0.0.1/{{ $options.repo }}
      query: {n: "{{ $options.perPage }}", p: "{{ $options.pass }}"}
      file: notes.txt
    """

  @Test func aPluginFileIsUsedLikeABuiltInPlugin() throws {
    let space = try Workspace(["Plugins/Mine/plugin.yaml": mine, "Plugins/Other/README.md": ""])
    let configuration = try space.load("plugins: {mine: {pass: p}}\nfeeds: {a: {plugin: mine, with: {repo: 007}}}")
    let (feed, source) = (configuration.feeds[0], configuration.feeds[0].source)
    let expected: JSON = [
      "url": "http://127.0.0.1/007", "query": ["n": "30", "p": "p"],
      "file": .string(space.folder["Plugins/Mine/notes.txt"]),
    ]
    #expect(try source.options() == expected)
    #expect([source.name, source.plugin.name, source.watch?.source] == ["mine", "web", ".url"])
    #expect(source.folder == space.folder["Plugins/Mine"] && feed.schedule == .every(.seconds(7200)))
    #expect(configuration.budgets == Budgets(["mine": Budget(quota: Rate(60, per: .seconds(3600)))]))
    #expect(configuration.secrets == ["p"])
    let listed = try space.loader.plugins(besides: space.folder["none.yaml"]).last
    #expect(listed?.summary == "Releases of mine" && listed?.options.map(\.name) == ["repo", "pass", "perPage"])
  }

  @Test func mistakesInAPluginFileAndInItsUseAreNamed() throws {
    let use = "feeds: {a: {plugin: mine, with: {perPage: 5}}}"
    let cases: KeyValuePairs = [
      mine: "1:27: the plugin mine needs 'repo'",
      mine.replacing("file:", with: "fil:"):
        "Plugins/Mine/plugin.yaml:14:3: unknown option 'fil'; did you mean 'file'?",
      mine.replacing("plugin: web", with: "plugin: wbe"):
        "Plugins/Mine/plugin.yaml:10:9: unknown plugin 'wbe'; did you mean 'web'?",
    ]
    for (file, expected) in cases {
      #expect(try Workspace(["Plugins/Mine/plugin.yaml": file]).messages(use) == expected)
    }
    let twice = try Workspace(["Plugins/A/plugin.yaml": mine, "Plugins/B/plugin.yaml": mine]).messages("feeds: {}")
    #expect(twice == "Plugins/B/plugin.yaml:1:7: there is already a plugin 'mine', in Plugins/A/plugin.yaml")
  }

  @Test func aPluginFileTakesThePlaceOfABuiltInOfItsName() throws {
    let space = try Workspace([
      "Plugins/A/plugin.yaml": mine.replacing("name: mine", with: "name: web"), "Plugins/B/plugin.yaml": mine,
    ])
    let feeds = try space.load("feeds: {a: {plugin: web, with: {repo: x}}, b: {plugin: mine, with: {repo: y}}}").feeds
    #expect(try feeds.map { try $0.source.options()["url"] } == ["http://127.0.0.1/x", "http://127.0.0.1/y"])
  }

  @Test func anOptionThatIsReadMustBeDeclared() throws {
    let cases: KeyValuePairs = [
      mine.replacing("$options.repo", with: "$options.rpeo"):
        "Plugins/Mine/plugin.yaml:12:28: the plugin declares no option 'rpeo'; did you mean 'repo'?",
      mine + "\n  items: .[:$options.per_page]":
        "Plugins/Mine/plugin.yaml:15:13: the plugin declares no option 'per_page'; did you mean 'perPage'?",
      mine + "\n  items: . as $options | $options.list": "",
    ]
    for (file, expected) in cases {
      let space = try Workspace(["Plugins/Mine/plugin.yaml": file])
      #expect(space.messages("feeds: {a: {plugin: mine, with: {repo: r}}}") == expected)
    }
  }

  @Test func aDefaultsVariableIsMissedOnlyByAFeedThatTakesIt() throws {
    let space = try Workspace(["Plugins/Mine/plugin.yaml": mine.replacing("default: 30", with: "default: '${SIZE}'")])
    #expect(space.messages("feeds: {a: {plugin: mine, with: {repo: r, perPage: 5}}}") == "")
    #expect(space.messages("feeds: {a: {plugin: mine, optional: true, with: {repo: r}}}") == "")
    #expect(space.messages("feeds: {a: {plugin: mine, with: {repo: r}}}").contains("SIZE is not set"))
  }

  @Test func aRequiredSecretMayNotBeEmpty() throws {
    let file = mine.replacing("secret: true", with: "secret: true, required: true")
    let space = try Workspace(["Plugins/Mine/plugin.yaml": file], environment: ["PASS": ""])
    #expect(space.messages("feeds: {a: {plugin: mine, with: {repo: r, pass: '${PASS}'}}}") == "1:49: 'pass' is empty")
  }
}
