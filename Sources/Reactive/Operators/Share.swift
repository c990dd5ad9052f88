extension Publisher {
  /// Lets many subscribers share one subscription, made when the first asks and cancelled when the last leaves.
  ///
  /// Like a `PassthroughSubject`, it keeps nothing for a subscriber that is late or has no demand.
  public func share() -> AnyPublisher<Output, Failure> {
    let audience = Audience<Output, Failure>()
    let connection = SharedConnection<Inlet<Output, Failure>>()
    return AnyPublisher { outlet in
      audience.add(outlet)
      connection.keep(untilClosing: outlet)
      var hasStarted = false
      outlet.drive {
        guard !hasStarted, outlet.room > .none else { return }
        let (inlet, isNew) = connection.open {
          .sink(in: Chain(end: ChainEnd()), value: audience.send) { completion in
            audience.end { $0.complete(completion) }
          }
        }
        // Sources such as `Request` may work from the first time that the end of any subscriber's chain has demand.
        if outlet.mayStartWork() {
          hasStarted = true
          inlet.chain.end?.hasDemand = true
          inlet.chain.end?.wakeWaiters()
        }
        if isNew { subscribe(inlet) }
      }
    }
  }
}

/// A connection that is cancelled when the last of its subscribers leaves. Any thread may call it.
final class SharedConnection<Connection: Cancellable> {
  private let lock = Lock()
  private var subscriberCount = 0
  private var connection: Connection?

  /// Counts the outlet as a subscriber.
  func keep<Output, Failure>(untilClosing outlet: Outlet<Output, Failure>) {
    lock.withLock { subscriberCount += 1 }
    outlet.onClose { [self] in
      let unused = lock.withLock {
        subscriberCount -= 1
        return subscriberCount == 0 ? connection.take() : nil
      }
      unused?.cancel()
    }
  }

  /// Gives the connection, which `make` provides if there is none. Only a subscriber that is counted may call this.
  /// - Parameter make: runs under a lock, so it must leave connecting to the caller.
  func open(_ make: () -> Connection) -> (connection: Connection, isNew: Bool) {
    lock.withLock {
      if let connection { return (connection, false) }
      let made = make()
      connection = made
      return (made, true)
    }
  }
}
