import Reactive

/// What a search field and its list of results show.
public final class SearchModel: ObservableObject {
  public typealias Search = (_ query: String) -> AnyPublisher<[Story], SearchError>

  public enum State: Equatable {
    case empty
    case searching
    case found([Story])
    case failed(SearchError)
  }

  /// The text in the field.
  @Published public var query = ""
  @Published public private(set) var state = State.empty

  /// - Parameter scheduler: where `state` changes. It is `DispatchQueue.main` in a program, and virtual in a test.
  public init(search: @escaping Search, scheduler: any Scheduler) {
    $query
      .debounce(for: .milliseconds(300), scheduler: scheduler)
      .removeDuplicates()
      .map { query -> AnyPublisher<State, Never> in
        guard !query.allSatisfy(\.isWhitespace) else { return Just(.empty).eraseToAnyPublisher() }
        return search(query)
          // This also brings the reply back to the scheduler.
          .timeout(.seconds(10), scheduler: scheduler) { .timedOut }
          .map(State.found)
          // Caught here, a failure ends only this search. Further down, it would end the whole chain.
          .catch { Just(.failed($0)) }
          .prepend(.searching)
          .eraseToAnyPublisher()
      }
      // A new query cancels the request for the one before, so an old reply never replaces a newer one.
      .switchToLatest()
      // The chain lives as long as the model does. Releasing the model cancels its request.
      .assign(to: &$state)
  }
}
