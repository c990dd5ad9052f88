import Configuration
import Platform
import StandardPlugins
import Testing

@testable import Delivery

/// A whole sink, which nothing else in the program knows of.
private final class TitleSink: BlockingSinkPlugin {
  static let name = "titles"
  static let summary = "Logs a line for each record."
  static let placement = SinkPlacement.everyNode

  struct Options: PluginOptions {
    @Option("The line.") var line: RecordTemplate
    @Option("The longest line.", as: .range(1...80)) var width = 80
  }

  private let options: Options
  private let context: SinkContext

  init(options: Options, context: SinkContext) {
    self.options = options
    self.context = context
  }

  func write(_ batch: ArraySlice<SinkRecord>) -> SinkProgress {
    let record = batch[batch.startIndex]
    do {
      let line = try options.line.text(for: record)
      context.log.info(String(line.prefix(options.width)), about: context.name)
      return .written(through: record)
    } catch {
      return .refused(error)
    }
  }
}

private struct OwnTimer: SourcePlugin {
  static let name = "Timer"
  static let summary = "A user's plugin with the name of a standard one."

  struct Options: PluginOptions {}

  let options: Options

  func publisher(in context: PollContext) -> some Publisher<Page, FetchError> { Empty<Page, FetchError>() }
}

struct DeclarationTests {
  let types = standardSinks + [SinkType(TitleSink.self)]

  func load(_ keys: String, environment: [String: String] = [:]) throws(Diagnostics) -> Configuration {
    try ConfigurationLoader(plugins: [], sinks: types, environment: environment)
      .load(text: "inputs: {a: 1}\nsinks:\n  out: {from: a, \(keys)}", path: "/100%/plugins.yaml")
  }

  func messages(_ keys: String) -> [String] {
    let report = #expect(throws: Diagnostics.self) { try load(keys) }?.description ?? ""
    return report.split(separator: "\n").filter { !$0.hasPrefix("  ") }.map { String($0.drop { $0 != ":" }) }
  }

  @Test func aNewSinkIsCheckedDescribedAndRunFromItsDeclaration() throws {
    #expect(
      messages("type: titles, width: 81") == [
        ":3:3: the sink 'out' needs 'line'", #":3:39: expected a number from 1 to 80, found "81""#,
      ])
    let schema = ConfigurationSchema.json(plugins: [], sinks: types)["properties"]["sinks"]["additionalProperties"]
    #expect(schema["allOf"][standardSinks.count]["then"]["properties"]["width"]["default"] == 80)

    let bench = try Bench()
    let run = try VirtualRun(bench, load("type: titles, line: '{{ .title }} is new', width: 9").sinks)
    try bench.store.add([1, 2])
    #expect(run.drain() == true)
    #expect(bench.lines.current.map { $0.suffix(14) } == ["out: Item 1 is", "out: Item 2 is"])
  }

  @Test func everyMistakeInASinkIsNamedAtItsPlace() {
    #expect(
      messages("type: file, path: a, format: text, columns: [titel, id, ulr], rotate: {size: 0B}") == [
        ":3:53: 'columns' goes with 'format: csv'", ":3:63: a record has no field 'titel'; did you mean 'title'?",
        ":3:74: a record has no field 'ulr'; did you mean 'url'?", ":3:95: expected a size above zero",
      ])
  }

  @Test(arguments: [
    ("a%Y", "/100%%/a%Y"), ("/b/%d", "/b/%d"), ("~/c%%", "/home/5%%/c%%"), ("'{{ a }}'", "/100%%/{{ a }}"),
  ])
  func onlyTheWrittenPartOfAFilesPathIsAPattern(written: String, pattern: String) throws {
    let sink = try load("type: file, path: \(written)", environment: ["HOME": "/home/5%"]).sinks[0]
    #expect(sink.plugin?.destination == .path(pattern))
  }

  @Test func aUsersPluginTakesThePlaceOfAStandardOneWithItsName() {
    let own: [any SourcePlugin.Type] = [OwnTimer.self]
    for list in [standardPlugins + own, own + standardPlugins] {
      let plugins = list.preferringOwnPlugins
      #expect(plugins.count == standardPlugins.count)
      #expect(plugins.filter { $0.name.lowercased() == "timer" }.map { $0.summary } == [OwnTimer.summary])
    }
  }
}
