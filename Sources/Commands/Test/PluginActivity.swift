import Configuration
import Platform

/// Tells whether a plugin is doing work that takes real time, such as reading a file or running a program.
///
/// That is the case whenever a poll has begun and is not waiting for a request.
struct PluginActivity: Sendable {
  /// The number of unanswered requests of each running poll.
  private let polls = Locked<[UInt64: Int]>([:])

  var isUnderWay: Bool { polls.withLock { $0.values.contains(0) } }

  /// Returns the configuration with a wrapper around the plugin of every feed and dependent call.
  func watching(_ configuration: Configuration) -> Configuration {
    var watched = configuration
    for feed in watched.feeds.indices { watch(&watched.feeds[feed].source) }
    for stream in watched.streams.indices {
      for step in watched.streams[stream].steps.indices {
        guard var call = watched.streams[stream].steps[step].call else { continue }
        watch(&call.source)
        watched.streams[stream].steps[step].call = call
      }
    }
    return watched
  }

  private func watch(_ source: inout PluginUse) {
    source.plugin.make = { [make = source.plugin.make] input throws(OptionError) in
      var watched = Watched(options: Watched.Options())
      watched.inner = try make(input)
      watched.polls = polls
      return watched
    }
  }

  private struct Watched: SourcePlugin {
    struct Options: PluginOptions {}

    static let name = "watched"
    static let summary = "Counts another plugin's polls and requests."

    var inner: (any SourcePlugin)?
    var polls = Locked<[UInt64: Int]>([:])

    init(options: Options) {}

    var behavior: SourceBehavior { inner?.behavior ?? SourceBehavior() }

    func publisher(in context: PollContext) -> AnyPublisher<Page, FetchError> {
      // A source that keeps running would stop the virtual clock for ever, so a test does not start it.
      guard let inner, behavior.lifetime == .poll else {
        return Empty(completeImmediately: false).eraseToAnyPublisher()
      }
      let poll = UInt64.random(in: 0 ... .max)
      func count(_ step: Int) { polls.withLock { $0[poll]? += step } }
      var watched = context
      watched.http = HTTPClient { request, answer in
        count(1)
        return context.http.send(request).handleEvents(receiveCancel: { count(-1) }).sink(
          receiveCompletion: { completion in
            count(-1)
            if case .failure(let error) = completion { answer(.failure(error)) }
          }, receiveValue: { answer(.success($0)) })
      }
      polls.withLock { $0[poll] = 0 }
      let end = { polls.withLock { $0[poll] = nil } }
      return inner.pages(in: watched).handleEvents(receiveCompletion: { _ in end() }, receiveCancel: end)
        .eraseToAnyPublisher()
    }
  }
}
