import Configuration
import Expressions
import Steps
import Testing

/// A plugin that keeps running if it is told to.
private struct Follow: SourcePlugin {
  static let name = "follow"
  static let summary = "Runs for ever, or not."

  struct Options: PluginOptions {
    @Option("Keep running.") var forever = false
  }

  let options: Options

  var behavior: SourceBehavior { SourceBehavior(lifetime: options.forever ? .stream : .poll) }

  func publisher(in context: PollContext) -> some Publisher<Page, FetchError> { Empty<Page, FetchError>() }
}

struct StepReadingTests {
  private func file(step: String) -> String { "inputs: {q: null}\nstreams: {s: {from: q, steps: [\n \(step)]}}" }

  @Test func everyStepIsRead() throws {
    let stream = try Workspace().load(
      """
      defaults: {retry: {attempts: 1}, every: 1h}
      inputs: {q: null}
      streams:
        s:
          with_latest_from: [q, errors]
          groupBy: .id
          steps:
            - filter: .title
            - map: {title: .id, data.price: 1}
            - split: .data[]
            - remove_duplicates
            - distinct: {by: .url}
            - debounce: 0s
            - throttle: 2s
            - delay: 3s
            - collect: {count: 2, cron: "@daily"}
            - scan: {initial: 0, next: $state + 1}
            - dropFirst: 0
            - prefix: 2
            - print
            - flatMap: {plugin: web, into: more, with: {url: "http://127.0.0.1/?q={{ .title }}"}}
            - switchToLatest: {plugin: ticks, every: 1m, emit: snapshot}
            - alert: {when: .title, clear: .url, for: 5m, repeat: 1h}
            - window: {value: .data.n, count: 3, within: 1h}
      """
    ).streams[0]
    #expect(stream.joining == .withLatestFrom && stream.sources == ["q", "errors"] && stream.groupBy?.source == ".id")
    #expect(stream.steps.map(\.name) == standardSteps.map { $0.name })
    let call = try #require(stream.steps[13].call).source
    #expect(try call.options(record: ["title": "a b"]) == ["url": "http://127.0.0.1/?q=a%20b"])
    #expect(call.retry.attempts == 1)
  }

  @Test(arguments: [
    ("filter", "3:2: 'filter' needs a value"),
    ("distinct: {within: 1s}", "3:2: 'distinct' needs 'by'"),
    ("distinct: {by: .id, within: 0s}", "3:30: expected a duration of 1ms or more"),
    ("collect: {}", "3:2: 'collect' needs count, within or cron"),
    ("collect: {count: 0}", #"3:19: expected a number of 1 or more, found "0""#),
    ("collect: {count: 1, timeZone: UTC}", "3:22: 'timeZone' goes with 'cron'"),
    ("prefix: -1", #"3:10: expected a number of 0 or more, found "-1""#),
    ("map: .id", "3:7: expected a mapping of names, found '.id'"),
  ])
  func aMistakeIsReportedOnceAtItsPlace(_ step: String, _ message: String) throws {
    #expect(try Workspace().messages(file(step: step)) == message)
  }

  @Test(arguments: [true, false]) func aCallOfAPluginThatKeepsRunningGetsANotice(_ forever: Bool) throws {
    let loader = ConfigurationLoader(plugins: [PluginType(Follow.self)], environment: [:])
    let text = file(step: "flatMap: {plugin: follow, with: {forever: \(forever)}}")
    let notices = try loader.load(text: text, path: "/nowhere/plugins.yaml").notices
    #expect(notices.map { $0.hasPrefix("'flatMap' in the stream 's' calls follow") } == (forever ? [true] : []))
  }
}
