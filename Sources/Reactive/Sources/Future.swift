/// Work that starts at once, runs once, and gives its one result to every subscriber, early or late.
public final class Future<Output, Failure: Error>: Publisher {
  /// Takes the result, on any thread. Only its first call counts.
  public typealias Promise = (Result<Output, Failure>) -> Void

  private let audience = Audience<Output, Failure>()

  public init(_ attemptToFulfill: (@escaping Promise) -> Void) {
    attemptToFulfill { [audience] result in audience.end { $0.resolve(result) } }
  }

  public func receive(subscriber: some Subscriber<Output, Failure>) { Outlet.open(to: subscriber, audience.add) }

  /// Waits for the result, even if the task is cancelled.
  public var value: Output {
    get async throws(Failure) {
      let result = await withCheckedContinuation { (waiter: CheckedContinuation<Unchecked<Result<Output, Failure>>, Never>) in
        subscribe(
          Inlet<Output, Failure>.sink { value in
            waiter.resume(returning: Unchecked(.success(value)))
          } completion: { completion in
            if case .failure(let error) = completion { waiter.resume(returning: Unchecked(.failure(error))) }
          })
      }
      return try result.value.get()
    }
  }
}

extension Future: @unchecked Sendable where Output: Sendable {}
