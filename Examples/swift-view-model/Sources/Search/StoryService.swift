import Foundation
import FoundationNetworking
import Reactive
import ReactiveFoundation

public struct Story: Decodable, Equatable, Sendable {
  public let title: String

  public init(title: String) { self.title = title }
}

public enum SearchError: Error, Equatable {
  case unreachable
  case timedOut
  case refused(status: Int)
  case unreadable
}

/// A service that answers `GET URL?query=TEXT` with `{"hits": [{"title": …}]}`.
public struct StoryService {
  private struct Reply: Decodable { let hits: [Story] }

  private let url: URL

  public init(url: URL) { self.url = url }

  public func search(_ query: String) -> AnyPublisher<[Story], SearchError> {
    URLSession.shared.dataTaskPublisher(for: url.appending(queryItems: [URLQueryItem(name: "query", value: query)]))
      .tryMap { data, response -> Data in
        let status = (response as? HTTPURLResponse)?.statusCode ?? 0
        guard status == 200 else { throw SearchError.refused(status: status) }
        return data
      }
      .decode(type: Reply.self, decoder: JSONDecoder())
      .map(\.hits)
      .mapError { $0 as? SearchError ?? ($0 is URLError ? .unreachable : .unreadable) }
      .eraseToAnyPublisher()
  }
}
