import Hashing
import Platform
import PluginKit

/// Turns `plugins.yaml` into a checked configuration, or into all that is wrong with it. It reads only files.
package struct ConfigurationLoader: Sendable {
  private let builtIn: [PluginType]
  private let sinkTypes: [SinkType]
  private let environment: [String: String]
  private let isReplay: Bool

  /// - Parameters:
  ///   - sinks: the kinds of sink. A configuration without `sinks` gets one of the first kind.
  ///   - isReplay: a secret that is not there becomes a stand-in, since saved replies need none.
  package init(plugins: [PluginType], sinks: [SinkType] = [], environment: [String: String], isReplay: Bool = false) {
    builtIn = plugins
    sinkTypes = sinks
    self.environment = environment
    self.isReplay = isReplay
  }

  package func load(path: String) throws(Diagnostics) -> Configuration {
    let checker = checker(for: path)
    return try checker.finish(checker.read(path).flatMap { configuration(in: $0, checker) })
  }

  /// Loads `text` as if it were the file at `path`.
  package func load(text: String, path: String) throws(Diagnostics) -> Configuration {
    let checker = checker(for: path)
    return try checker.finish(configuration(in: SourceFile(path: path, bytes: Bytes(text.utf8)), checker))
  }

  /// The built-in plugins, and those declared beside the file at `path`, which need not exist.
  ///
  /// They are there to be described; a poll is made from a `PluginUse`.
  package func plugins(besides path: String) throws(Diagnostics) -> [PluginType] {
    let checker = checker(for: path)
    return try checker.finish(catalog(besides: path, checker).entries.map(\.type))
  }

  /// The built-in kinds of sink, and those declared beside the file at `path`, which need not exist.
  package func sinks(besides path: String) throws(Diagnostics) -> [SinkType] {
    let checker = checker(for: path)
    return try checker.finish(catalog(besides: path, checker).sinks)
  }

  /// The path of the first sink that serves clients. Nothing else is checked, so a client needs none of the secrets.
  package func socketPath(in path: String) throws(Diagnostics) -> String? {
    let checker = checker(for: path)
    let outline = checker.read(path).flatMap { Outline($0, checker) }
    let keys = SinkKeys(catalog(besides: path, self.checker(for: path)).sinks)
    for sink in outline?.entries(TopKey.sinks) ?? [] {
      guard let type = keys.type(of: sink.value, checker), let name = type.declaration.clientPathOption,
        let key = keys.all(of: type).key(named: name)
      else { continue }
      if let socket = sink.value.keeping([key], checker).text(key) { return socket }
      break
    }
    _ = try checker.finish(outline)
    return nil
  }

  private func checker(for path: String) -> Checker {
    let checker = Checker(environment: environment, isReplay: isReplay)
    checker.watch(path)
    checker.readDotEnv(in: Path.folder(of: path))
    return checker
  }

  private func catalog(besides path: String, _ checker: Checker) -> PluginCatalog {
    PluginCatalog(builtIn: builtIn, sinks: sinkTypes, folder: Path.folder(of: path), checker)
  }

  private func configuration(in file: SourceFile, _ checker: Checker) -> Configuration? {
    guard let outline = Outline(file, checker) else { return nil }
    let catalog = catalog(besides: file.path, checker)
    let (names, uses) = (Names(outline, checker), PluginUses(outline, catalog: catalog, checker))

    var result = Configuration()
    result.folder = file.folder
    result.inputs = outline.entries(TopKey.inputs).map {
      InputDefinition(name: $0.key, initial: checker.value($0.value, as: .json, Reading(keepsSpelling: true)) ?? .null)
    }
    var feeds = FeedReader(names: names, uses: uses, checker: checker)
    feeds.checkDefaults()
    for member in outline.entries(TopKey.feeds) {
      switch feeds.read(member) {
      case .feed(let feed): result.feeds.append(feed)
      case .skipped: result.skippedFeeds.append(member.key)
      case .wrong: continue
      }
    }
    result.streams = StreamReader(names: names, uses: uses, checker: checker)
      .read(outline.entries(TopKey.streams), feeds: result.feeds, skippedFeeds: result.skippedFeeds)
    feeds.links.reportCycles(in: result)
    var sinks = SinkReader(types: catalog.sinks, names: names, configuration: result, checker)
    result.sinks = sinks.read(outline.entries(TopKey.sinks))
    result.budgets = Budgets(outline.entries(TopKey.budgets), for: result, catalog: catalog, checker)
    result.state = StateDefinition(outline.section(TopKey.state), folder: file.folder)
    result.limits = Limits(outline.section(TopKey.limits))
    result.files = checker.files.all
    result.secrets = checker.secrets.all
    result.notices = checker.notices
    result.possibleSecrets = checker.possibleSecrets.all
    result.fingerprint = Self.fingerprint(of: result)
    return result
  }

  private static func fingerprint(of configuration: Configuration) -> Digest {
    let inputs = configuration.inputs.map { Digest(of: [.string($0.name), $0.initial] as JSON) }
    let feeds = configuration.feeds.map {
      $0.fingerprint.followed(by: Digest(of: .array($0.forEach?.map(\.value) ?? [])))
    }
    return (inputs + feeds + configuration.streams.map(\.fingerprint)).reduce(Digest(of: "")) { $0.followed(by: $1) }
  }
}
