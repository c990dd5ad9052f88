extension Request where Output: Sendable {
  /// Runs an `async` function as a task, and delivers its result on the scheduler. Cancelling cancels the task.
  public init(on scheduler: any Scheduler, _ work: @escaping @Sendable () async throws(Failure) -> Output) {
    self.init { fulfil in
      let fulfil = Confined(fulfil, to: scheduler)
      let task = Task {
        let result: Result<Output, Failure>
        do throws(Failure) { result = .success(try await work()) } catch { result = .failure(error) }
        fulfil.send { $0(result) }
      }
      return AnyCancellable(task.cancel)
    }
  }
}

extension AsyncSequence where Self: Sendable, Element: Sendable, AsyncIterator: SendableMetatype {
  /// A publisher of the elements, which it delivers on the scheduler. An element is read only once it is demanded.
  public func publisher(on scheduler: any Scheduler) -> AnyPublisher<Element, Failure> {
    AnyPublisher { outlet in
      let (permits, permit) = AsyncStream.makeStream(of: Void.self)
      var isReading = false
      let deliver = { (result: Result<Element?, Failure>) in
        outlet.chain.turn.run {
          isReading = false
          switch result {
          case .success(let element?): outlet.sendAll([element])
          case .success(nil): outlet.complete(.finished)
          case .failure(let error): outlet.complete(.failure(error))
          }
        }
      }
      let reader = read(when: permits, into: Confined(deliver, to: scheduler))
      outlet.onClose(reader.cancel)
      outlet.drive {
        guard !isReading, outlet.mayStartWork() else { return }
        isReading = true
        permit.yield()
      }
    }
  }

  private func read(
    when permits: AsyncStream<Void>, into deliver: Confined<(Result<Element?, Failure>) -> Void>
  ) -> Task<Void, Never> {
    Task {
      var iterator = makeAsyncIterator()
      for await _ in permits {
        let result: Result<Element?, Failure>
        do throws(Failure) { result = .success(try await iterator.next(isolation: nil)) } catch {
          result = .failure(error)
        }
        deliver.send { $0(result) }
      }
    }
  }
}
