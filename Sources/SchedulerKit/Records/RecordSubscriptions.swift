import Control
import Platform
import PluginKit

/// The subscriptions of one `SchedulerConnection`.
final class RecordSubscriptions: Sendable {
  private struct State {
    var open: [ObjectIdentifier: RecordSubscription] = [:]
    /// Every name that has been subscribed under.
    var consumers: Set<String> = []
  }

  private struct Records: Publisher {
    typealias Output = Record
    typealias Failure = SchedulerError

    let subscribe: (any Subscriber<Record, SchedulerError>) -> Void

    func receive(subscriber: some Subscriber<Record, SchedulerError>) { subscribe(subscriber) }
  }

  private static let longestOpening = Duration.seconds(30)
  /// How long a stop waits for subscribers to take their last records, and then for their completion.
  private static let grace = Duration.seconds(1)

  private let state = Locked(State())

  /// - Parameter makeSource: is called for each subscriber, once the query has been checked.
  func publisher(
    for query: RecordQuery, makeSource: @escaping (SubscribeRequest) -> any RecordSource
  ) -> AnyPublisher<Record, SchedulerError> {
    let request: SubscribeRequest
    do { request = try SubscribeRequest(query) } catch { return AnyPublisher(Fail(error: error)) }
    let records = Records { [self] subscriber in
      let subscription = RecordSubscription(of: makeSource(request), consumer: query.consumer, for: subscriber)
      let key = ObjectIdentifier(subscription)
      state.withLock { state in
        state.open[key] = subscription
        if let consumer = query.consumer { state.consumers.insert(consumer) }
      }
      subscriber.receive(subscription: subscription)
      subscription.start { _ = self.state.withLock { $0.open.removeValue(forKey: key) } }
    }
    return AnyPublisher(records)
  }

  /// Blocks until each subscription so far has its starting place, so that it gets the records of what is done next.
  func waitUntilOpened() { wait(atMost: Self.longestOpening) { $0.waitUntilOpened(atMost: $1) } }

  /// Gives the subscriptions a moment to end by themselves.
  func waitUntilEnded() { wait(atMost: Self.grace) { $0.waitUntilEnded(atMost: $1) } }

  /// Finishes them all. It does not wait long for a subscriber that is busy.
  func finish() {
    for subscription in all { subscription.interrupt() }
    waitUntilEnded()
  }

  /// The name for an `ack`: the one that is given, or else the only one that has been subscribed under.
  func consumer(_ given: String?) throws(SchedulerError) -> String {
    if let given { return given }
    let names = state.withLock { $0.consumers }.sorted()
    guard let name = names.first else { throw SchedulerError(.badRequest, "ack needs a subscription with a consumer") }
    guard names.count == 1 else {
      throw SchedulerError(.badRequest, "ack needs consumer: to choose among \(names.joined(separator: ", "))")
    }
    return name
  }

  private var all: [RecordSubscription] { state.withLock { Array($0.open.values) } }

  private func wait(atMost limit: Duration, for each: (RecordSubscription, Duration) -> Void) {
    let deadline = SystemClock.monotonic.now + limit
    for subscription in all { each(subscription, deadline - SystemClock.monotonic.now) }
  }
}

extension SubscribeRequest {
  init(_ query: RecordQuery) throws(SchedulerError) {
    var request = SubscribeRequest()
    request.from = query.from
    request.filter = query.filter
    request.after = query.after
    request.last = query.last
    request.consumer = query.consumer
    self = try request.checked()
  }
}

extension ControlRequest {
  /// The request as the socket would read it, so that a wrong value gets the socket's message.
  func checked() throws(SchedulerError) -> Self {
    do { return try Self(members: socketJSON.object ?? [:]) } catch { throw SchedulerError(error) }
  }
}

extension AckRequest {
  init(seq: Int) {
    self.init()
    self.seq = seq
  }
}
