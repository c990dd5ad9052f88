/// Work that starts at once, runs once, and gives its one result to every subscriber, early or late.
public final class Future<Output, Failure: Error>: Publisher {
  /// Takes the result, on any thread. Only its first call counts.
  public typealias Promise = (Result<Output, Failure>) -> Void

  private let audience = Audience<Output, Failure>()

  public init(_ attemptToFulfill: (@escaping Promise) -> Void) {
    attemptToFulfill { [audience] result in audience.end { $0.resolve(result) } }
  }

  public func receive(subscriber: some Subscriber<Output, Failure>) { Outlet.open(to: subscriber, audience.add) }

  fileprivate func result() async -> Result<Output, Failure> {
    await withCheckedContinuation { (waiter: CheckedContinuation<Unchecked<Result<Output, Failure>>, Never>) in
      subscribe(
        Inlet<Output, Failure>.sink { value in
          waiter.resume(returning: Unchecked(.success(value)))
        } completion: { completion in
          if case .failure(let error) = completion { waiter.resume(returning: Unchecked(.failure(error))) }
        })
    }.value
  }
}

// One property with `throws(Failure)` would do for both, but it crashes the compiler of Swift 6.3 in some callers.

extension Future {
  /// Waits for the result, even if the task is cancelled.
  public var value: Output {
    get async throws { try await result().get() }
  }
}

extension Future where Failure == Never {
  /// Waits for the value, even if the task is cancelled.
  public var value: Output {
    get async { await result().get() }
  }
}

extension Future: @unchecked Sendable where Output: Sendable {}
