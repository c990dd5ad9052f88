@_exported import PluginKit

/// What a test's service answers to one request.
public struct ScriptedReply: Sendable {
  public var status: Int
  public var headers: Parameters
  public var body: [UInt8]
  /// How long the answer takes, in virtual time.
  public var delay = Duration.zero
  /// Set where no reply arrives at all.
  public private(set) var failure: FetchError?

  public init(bytes: [UInt8], status: Int = 200, headers: Parameters = [:]) {
    body = bytes
    self.status = status
    self.headers = headers
  }

  public init(text: String, status: Int = 200, headers: Parameters = [:]) {
    self.init(bytes: Array(text.utf8), status: status, headers: headers)
  }

  public init(json: JSON, status: Int = 200, headers: Parameters = [:]) {
    self.init(bytes: json.serialized, status: status, headers: headers)
    self.headers.entries.append(("content-type", "application/json"))
  }

  /// A request that gets no reply, as when the network is down.
  public init(failure: FetchError) {
    self.init(bytes: [])
    self.failure = failure
  }

  func answer(to request: HTTPRequest) -> Result<HTTPReply, FetchError> {
    if let failure { return .failure(failure) }
    guard var address = WebAddress(request.url) else {
      return .failure(FetchError(.network, "'\(request.url)' is not a URL"))
    }
    address.append(query: request.query)
    let headers = Parameters(headers.entries.map { ($0.name.lowercased(), $0.value) })
    return .success(HTTPReply(status: status, headers: headers, body: body, url: address.description))
  }
}
