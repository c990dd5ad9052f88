extension Publisher {
  /// Keeps the values that pass the test.
  public func filter(_ isIncluded: @escaping (Output) -> Bool) -> AnyPublisher<Output, Failure> {
    AnyPublisher { outlet in
      outlet.relay(
        self, value: { if isIncluded($0) { outlet.send($0) } else { outlet.skip() } }, completion: outlet.complete)
    }
  }

  /// Drops a value that equals the last one to pass.
  public func removeDuplicates(by areEqual: @escaping (Output, Output) -> Bool) -> AnyPublisher<Output, Failure> {
    run(RemoveDuplicates(by: areEqual))
  }

  /// Skips the first values.
  public func dropFirst(_ count: Int = 1) -> AnyPublisher<Output, Failure> { run(DropFirst(count)) }

  /// Passes the first values, then cancels the upstream and finishes. It never asks for more than that many.
  public func prefix(_ count: Int) -> AnyPublisher<Output, Failure> {
    AnyPublisher { outlet in
      guard count > 0 else { return outlet.complete(.finished) }
      var remaining = count
      outlet.attach(
        self,
        value: { value in
          remaining -= 1
          if remaining == 0 { outlet.resolve(.success(value)) } else { outlet.send(value) }
        }, completion: outlet.complete, demand: { Swift.min(outlet.room, .max(remaining)) })
    }
  }

  /// Passes values until one fails the test, then cancels the upstream and finishes.
  public func prefix(while isIncluded: @escaping (Output) -> Bool) -> AnyPublisher<Output, Failure> {
    AnyPublisher { outlet in
      outlet.relay(
        self, value: { if isIncluded($0) { outlet.send($0) } else { outlet.complete(.finished) } },
        completion: outlet.complete)
    }
  }

  /// Passes values until another publisher emits, then finishes. How that other one ends does not matter.
  public func prefix(untilOutputFrom other: some Publisher) -> AnyPublisher<Output, Failure> {
    AnyPublisher { outlet in
      outlet.watch(other, value: { outlet.complete(.finished) }, completion: { _ in })
      outlet.relay(self, value: outlet.send, completion: outlet.complete)
    }
  }

  /// Skips values until one fails the test, and passes that one and the rest.
  public func drop(while isDropped: @escaping (Output) -> Bool) -> AnyPublisher<Output, Failure> {
    withState(true) { isDropping in
      filter { value in
        if isDropping.value { isDropping.value = isDropped(value) }
        return !isDropping.value
      }
    }
  }

  /// Skips values until another publisher emits. If that one ends without a value, so does this.
  public func drop<Other: Publisher>(untilOutputFrom other: Other) -> AnyPublisher<Output, Failure>
  where Other.Failure == Failure {
    AnyPublisher { outlet in
      var isDropping = true
      outlet.watch(other, value: { isDropping = false }, completion: { if isDropping { outlet.complete($0) } })
      outlet.relay(
        self, value: { if isDropping { outlet.skip() } else { outlet.send($0) } }, completion: outlet.complete)
    }
  }

  /// Passes the value at this position, counted from 0, then finishes.
  public func output(at index: Int) -> AnyPublisher<Output, Failure> { output(in: index..<index + 1) }

  /// Passes the values at these positions, counted from 0, then finishes.
  public func output(in range: some RangeExpression<Int>) -> AnyPublisher<Output, Failure> {
    let positions = range.relative(to: 0..<Int.max)
    precondition(positions.lowerBound >= 0, "output takes positions from 0 up, not \(positions.lowerBound)")
    return prefix(positions.upperBound).dropFirst(positions.lowerBound)
  }

  /// Emits this value if the publisher finishes without any.
  public func replaceEmpty(with replacement: Output) -> AnyPublisher<Output, Failure> {
    AnyPublisher { outlet in
      var isEmpty = true
      outlet.relay(
        self,
        value: { value in
          isEmpty = false
          outlet.send(value)
        },
        completion: outlet.onFinish {
          if isEmpty { outlet.resolve(.success(replacement)) } else { outlet.complete(.finished) }
        })
    }
  }

  /// Passes the first value, then finishes.
  public func first() -> AnyPublisher<Output, Failure> { prefix(1) }

  /// Passes the first value that passes the test, then finishes.
  public func first(where isWanted: @escaping (Output) -> Bool) -> AnyPublisher<Output, Failure> {
    filter(isWanted).first()
  }
}

extension Publisher where Output: Equatable {
  /// Drops a value that equals the one before.
  public func removeDuplicates() -> AnyPublisher<Output, Failure> { removeDuplicates(by: ==) }
}

extension Outlet {
  /// Asks a second upstream for one value, and cancels it after that.
  fileprivate func watch<Other: Publisher>(
    _ other: Other, value: @escaping () -> Void, completion: @escaping (Completion<Other.Failure>) -> Void
  ) {
    let inlet = makeInlet(value: { (_: Other.Output) in value() }, completion: completion)
    inlet.demand(upTo: .unlimited)
    inlet.subscribe(to: other.first())
  }
}
