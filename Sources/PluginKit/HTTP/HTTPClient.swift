/// A poll's way to the network.
public struct HTTPClient {
  package typealias Send = (HTTPRequest, @escaping (Result<HTTPReply, FetchError>) -> Void) -> any Cancellable

  let start: Send

  /// `send` calls back once, on the poll's scheduler, unless it is cancelled first.
  package init(_ send: @escaping Send) { start = send }

  /// The reply, whatever its status. The request leaves at the first demand, and cancelling closes it.
  public func send(_ request: HTTPRequest) -> AnyPublisher<HTTPReply, FetchError> {
    Request { [start] fulfil in start(request, fulfil) }.eraseToAnyPublisher()
  }
}
