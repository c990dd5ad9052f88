import Foundation
import FoundationNetworking
import Reactive

extension URLSession {
  /// A publisher of the reply to a GET request.
  public func dataTaskPublisher(for url: URL) -> DataTaskPublisher { dataTaskPublisher(for: URLRequest(url: url)) }

  /// A publisher of the reply to a request.
  public func dataTaskPublisher(for request: URLRequest) -> DataTaskPublisher {
    DataTaskPublisher(request: request, session: self)
  }

  /// One reply, whatever its status. Each subscriber's request leaves at its first demand, and cancelling closes it.
  public struct DataTaskPublisher: Publisher, Sendable {
    public typealias Output = (data: Data, response: URLResponse)
    public typealias Failure = URLError

    public let request: URLRequest
    public let session: URLSession

    public init(request: URLRequest, session: URLSession) {
      self.request = request
      self.session = session
    }

    public func receive(subscriber: some Subscriber<Output, URLError>) {
      Request<Output, URLError> { fulfil in
        let task = session.dataTask(with: request) { [fulfil = Unchecked(fulfil)] data, response, error in
          if let error {
            fulfil.value(.failure(error as? URLError ?? URLError(.unknown, userInfo: [NSUnderlyingErrorKey: error])))
          } else if let response {
            fulfil.value(.success((data ?? Data(), response)))
          } else {
            fulfil.value(.failure(URLError(.badServerResponse)))
          }
        }
        task.resume()
        return Alarm { task.cancel() }
      }
      .subscribe(subscriber)
    }
  }
}
