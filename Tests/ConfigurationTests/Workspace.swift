import Auth
import Configuration
import Expressions
import StandardPlugins
import TestSupport

/// A plugin with an option of every shape.
struct Web: SourcePlugin {
  static let name = "web"
  static let summary = "Any address."
  static let budget: Budget? = Budget(rate: Rate(5, per: .seconds(1)))
  static let watch: String? = ".title"

  struct Options: PluginOptions {
    @Option("The address.", as: OptionType(.perPage(.url))) var url: PerPage<String>
    @Secret("The key.") var apiKey: String?
    @Option("The query.") var query: Parameters = [:]
    @Option("The headers.") var headers: Parameters = [:]
    @Option("The body.") var body: JSON?
    @Option("How to sign in.") var auth: AuthOption?
    @Option("The items.") var items: Expression?
    @Option("Items on a page.", as: .range(1...100)) var pageSize = 20
    @Option("The order.", as: .choice(["newest", "top-rated"])) var order = "newest"
    @Option("Words.") var words: [String] = []
    @Option("A file.", as: .path) var file: String?

    func validate() throws(OptionError) {
      if words.contains("forbidden") { throw OptionError("the service refuses that word", option: "words") }
    }
  }

  let options: Options

  var every: Duration { options.order == "newest" ? Self.every : .seconds(3600) }

  func publisher(in context: PollContext) -> some Publisher<Page, FetchError> { Empty<Page, FetchError>() }
}

struct Ticks: SourcePlugin {
  static let name = "ticks"
  static let summary = "Nothing to set."

  struct Options: PluginOptions {}

  let options: Options

  func publisher(in context: PollContext) -> some Publisher<Page, FetchError> { Empty<Page, FetchError>() }
}

/// A folder with a configuration and the files beside it.
struct Workspace {
  static let plugins = [PluginType(Web.self), PluginType(Ticks.self)]

  let folder: TemporaryFolder
  let loader: ConfigurationLoader

  init(_ files: [String: String] = [:], environment: [String: String] = [:], isReplay: Bool = false) throws {
    folder = try TemporaryFolder()
    loader = ConfigurationLoader(
      plugins: Self.plugins, sinks: standardSinks, environment: environment, isReplay: isReplay)
    for (name, text) in files { _ = try folder.write(name, text) }
  }

  func load(_ text: String) throws(Diagnostics) -> Configuration {
    try loader.load(text: text, path: folder["plugins.yaml"])
  }

  /// What users are shown for a wrong file, without the folder; nothing for a right one.
  func report(_ text: String) -> String {
    do {
      _ = try load(text)
      return ""
    } catch {
      return error.description.replacing(folder.path + "/", with: "")
    }
  }

  /// The report without the lines that it shows, and without the main file's name.
  func messages(_ text: String) -> String {
    report(text).split(separator: "\n").filter { !$0.hasPrefix("  ") }
      .map { $0.dropFirst($0.hasPrefix("plugins.yaml:") ? "plugins.yaml:".count : 0) }.joined(separator: "\n")
  }
}

extension PluginUse {
  /// The options of a poll, with their templates filled in.
  func options(each: JSON = .null, record: JSON = .null) throws -> JSON {
    try input(record: record, scope: Scope(now: 0, variables: ["each": each])).json()
  }
}

/// A file with one feed `a` of the plugin `web`.
func webFeed(_ options: String = "", keys: String = "") -> String {
  "feeds:\n  a: {plugin: web, with: {url: 'http://127.0.0.1/a', \(options)}, \(keys)}\n"
}
