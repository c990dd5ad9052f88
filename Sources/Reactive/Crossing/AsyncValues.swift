import Platform

extension Publisher {
  /// The values as an `AsyncSequence`. Each `next()` demands one; leaving the loop or cancelling the task cancels.
  public var values: AsyncValues<Output, Failure> { AsyncValues(source: AnyPublisher(self)) }
}

/// Combine's name for the `values` of a publisher that cannot fail.
public typealias AsyncPublisher<Source: Publisher> = AsyncValues<Source.Output, Never> where Source.Failure == Never
/// Combine's name for the `values` of a publisher that can fail.
public typealias AsyncThrowingPublisher<Source: Publisher> = AsyncValues<Source.Output, Source.Failure>

/// The values of a publisher, for `for await`. Each iterator is a subscription of its own.
public struct AsyncValues<Element, Failure: Error>: AsyncSequence, @unchecked Sendable {
  fileprivate let source: AnyPublisher<Element, Failure>

  public func makeAsyncIterator() -> Iterator { Iterator(source) }

  public final class Iterator: AsyncIteratorProtocol {
    private let mailbox = Mailbox<Element, Failure>()

    init(_ source: AnyPublisher<Element, Failure>) {
      // Behind an operator, even a user's publisher gives its subscription at once and keeps to the demand.
      source.map { $0 }.subscribe(mailbox)
    }

    deinit { mailbox.cancel() }

    public func next(isolation: isolated (any Actor)? = #isolation) async throws(Failure) -> Element? {
      let mailbox = mailbox
      let result = await withTaskCancellationHandler {
        await withCheckedContinuation { mailbox.expect($0) }
      } onCancel: {
        mailbox.cancel()
      }
      return try result.value.get()
    }
  }
}

/// Where a task that waits for a value meets the thread that brings it.
private final class Mailbox<Input, Failure: Error>: Subscriber, Sendable {
  typealias Reader = CheckedContinuation<Unchecked<Result<Input?, Failure>>, Never>

  private struct State {
    var subscription: (any Subscription)?
    var reader: Reader?
    var ending: Completion<Failure>?
  }

  private let state = Locked(State())

  func expect(_ reader: Reader) {
    let subscription = state.withLock { state in
      precondition(state.reader == nil, "two tasks called next() on one iterator of a publisher's values")
      state.reader = reader
      return state.subscription
    }
    if !answerIfEnded() { subscription?.request(.max(1)) }
  }

  func cancel() {
    state.withLock { $0.subscription.take() }?.cancel()
    receive(completion: .finished)
  }

  func receive(subscription: any Subscription) { state.withLock { $0.subscription = subscription } }

  func receive(_ input: Input) -> Demand {
    state.withLock { $0.reader.take() }?.resume(returning: Unchecked(.success(input)))
    return .none
  }

  func receive(completion: Completion<Failure>) {
    state.withLock { $0.ending = $0.ending ?? completion }
    answerIfEnded()
  }

  /// A failure is thrown once, and after it the sequence is simply over.
  @discardableResult
  private func answerIfEnded() -> Bool {
    let answer = state.withLock { state -> (Reader, Completion<Failure>)? in
      guard let ending = state.ending, let reader = state.reader.take() else { return nil }
      state.ending = .finished
      return (reader, ending)
    }
    switch answer {
    case (let reader, .finished)?: reader.resume(returning: Unchecked(.success(nil)))
    case (let reader, .failure(let error))?: reader.resume(returning: Unchecked(.failure(error)))
    case nil: return false
    }
    return true
  }
}
