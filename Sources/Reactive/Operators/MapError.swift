extension Publisher {
  /// Transforms the failure.
  public func mapError<Mapped: Error>(_ transform: @escaping (Failure) -> Mapped) -> AnyPublisher<Output, Mapped> {
    AnyPublisher { outlet in
      outlet.relay(self, value: outlet.send) { (completion: Completion<Failure>) in
        switch completion {
        case .finished: outlet.complete(.finished)
        case .failure(let error): outlet.complete(.failure(transform(error)))
        }
      }
    }
  }

  /// Ends the program with a message if the publisher fails.
  public func assertNoFailure(
    _ prefix: String = "", file: StaticString = #file, line: UInt = #line
  ) -> AnyPublisher<Output, Never> {
    mapError { error -> Never in fatalError(prefix.isEmpty ? "\(error)" : "\(prefix): \(error)", file: file, line: line)
    }
  }
}

extension Publisher where Failure == Never {
  /// Gives a publisher that cannot fail the failure type of those that it is to be joined with.
  public func setFailureType<Other: Error>(to type: Other.Type) -> AnyPublisher<Output, Other> {
    AnyPublisher { outlet in outlet.relay(self, value: outlet.send) { _ in outlet.complete(.finished) } }
  }
}
