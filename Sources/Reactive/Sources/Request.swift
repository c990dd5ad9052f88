/// Work that starts when a subscriber first asks, gives one result, and stops if the subscriber cancels first.
public struct Request<Output, Failure: Error>: Publisher {
  private let start: (@escaping (Result<Output, Failure>) -> Void) -> any Cancellable

  /// `start` runs for each subscriber. It calls `fulfil` at once or later, on any thread.
  public init(_ start: @escaping (_ fulfil: @escaping (Result<Output, Failure>) -> Void) -> any Cancellable) {
    self.start = start
  }

  public func receive(subscriber: some Subscriber<Output, Failure>) {
    Outlet.open(to: subscriber) { outlet in
      var isStarted = false
      var isFulfilled = false
      outlet.drive {
        guard !isStarted, outlet.mayStartWork() else { return }
        isStarted = true
        let work = start { result in
          outlet.chain.turn.run(mayHoldLock: true) {
            guard !isFulfilled else { return }
            isFulfilled = true
            outlet.resolve(result)
          }
        }
        outlet.onClose { if !isFulfilled { outlet.chain.turn.callOut(work.cancel) } }
      }
    }
  }
}
