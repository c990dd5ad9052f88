import Configuration
import Platform

/// Tells whether a plugin is at work outside the virtual clock: reading a file, or running a program.
///
/// That is so whenever a poll is open and waits for no request.
struct PluginActivity: Sendable {
  /// For each open poll, its requests under way.
  private let polls = Locked<[UInt64: Int]>([:])

  var isUnderWay: Bool { polls.withLock { $0.values.contains(0) } }

  /// The configuration with each plugin, of feeds and of calls, watched.
  func watching(_ configuration: Configuration) -> Configuration {
    var watched = configuration
    for place in watched.feeds.indices { watch(&watched.feeds[place].source) }
    for place in watched.streams.indices {
      watched.streams[place].steps = watched.streams[place].steps.map { step in
        switch step {
        case .flatMap(var call, let bound):
          watch(&call.source)
          return .flatMap(call, maxConcurrent: bound)
        case .switchToLatest(var call, let every):
          watch(&call.source)
          return .switchToLatest(call, every: every)
        default: return step
        }
      }
    }
    return watched
  }

  private func watch(_ source: inout PluginUse) {
    source.plugin.make = { [make = source.plugin.make] input throws(OptionError) in
      var watched = Watched(options: Watched.Options())
      (watched.inner, watched.polls) = (try make(input), polls)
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
      // A source that runs on has no end to wait for, so in a test it stays silent.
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
