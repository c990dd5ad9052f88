import Platform
import SchedulerKit
import Testing

typealias Record = SchedulerKit.Record

/// A subscriber that notes what it gets on any thread, and asks only for what it is told to.
final class Listener: Subscriber, Sendable {
  private struct State {
    var records: [Record] = []
    var completion: Completion<SchedulerError>?
    var subscription: (any Subscription)?
  }

  private static let patience = Duration.seconds(60)

  private let state = Locked(State())
  private let initial: Demand

  init(_ publisher: AnyPublisher<Record, SchedulerError>, demand: Demand = .unlimited) {
    initial = demand
    publisher.subscribe(self)
  }

  var records: [Record] { state.withLock { $0.records } }
  /// The values that the input `n` was set to.
  var numbers: [Int] { records.compactMap { $0.data["n"].int } }

  func request(_ demand: Demand) { state.withLock { $0.subscription }?.request(demand) }

  /// Waits until it has this many records.
  @discardableResult func with(_ count: Int, at place: SourceLocation = #_sourceLocation) async -> Listener {
    await wait(at: place) { $0.records.count >= count }
    return self
  }

  func ending(at place: SourceLocation = #_sourceLocation) async -> Completion<SchedulerError>? {
    await wait(at: place) { $0.completion != nil }
    return state.withLock { $0.completion }
  }

  func failure(at place: SourceLocation = #_sourceLocation) async -> SchedulerError? {
    if case .failure(let error)? = await ending(at: place) { error } else { nil }
  }

  func receive(subscription: any Subscription) {
    state.withLock { $0.subscription = subscription }
    subscription.request(initial)
  }

  func receive(_ record: Record) -> Demand {
    state.withLock { $0.records.append(record) }
    return .none
  }

  func receive(completion: Completion<SchedulerError>) { state.withLock { $0.completion = completion } }

  private func wait(at place: SourceLocation, until condition: @escaping @Sendable (State) -> Bool) async {
    let holds: Bool? = await withCheckedContinuation { waiter in
      SystemThread(name: "test") { [state] in
        waiter.resume(returning: state.wait(atMost: Self.patience) { condition($0) ? true : nil })
      }
    }
    if holds == nil { Issue.record("waited in vain", sourceLocation: place) }
  }
}

/// The error that a call throws, if any.
func failure(of call: () async throws -> Void) async -> SchedulerError? {
  do { try await call() } catch { return error as? SchedulerError }
  return nil
}

/// Tries until the condition holds, for what gives no signal to wait for.
func eventually(_ condition: () async throws -> Bool) async throws -> Bool {
  for _ in 0..<3000 {
    if try await condition() { return true }
    try await Task.sleep(for: .milliseconds(10))
  }
  return false
}

extension SchedulerConnection {
  /// Sets the input `n` to each number in turn.
  func count(_ numbers: ClosedRange<Int>) async throws {
    for number in numbers { try await set("n", to: number) }
  }
}
