/// The last reply to a request, after retries and redirects, whatever its status.
public struct HTTPReply: Sendable {
  public var status: Int
  /// Names are in lower case. The values of a repeated header are joined by commas.
  public var headers: Parameters
  /// The URL that gave this reply; relative links resolve against it.
  public var url: String
  /// The body, which may still be in a file. A poll loads it for its plugin, unless that `readsBodyInPieces`.
  package var content: ReplyBody
  /// `limits.depth`, for whoever parses the body.
  package var maxDepth = 256
  /// Set if one of the request's `rules` has kept the reply from being read as usual.
  package var ruling: Ruling?
  /// Set if redirects led to this reply.
  package var redirection: Redirection?
  /// The cookies that earlier replies had set when this one came.
  package var earlierCookies = CookieJar()
  /// The rest of the reply to a request that `staysOpen`. Nil if the reply is a failure, or comes from a recording.
  package var connection: (any OpenConnection)?

  package struct Redirection: Sendable {
    /// A hash of the address at which the redirects ended.
    package let target: UInt64
    /// Where the request's own address has moved to, if the redirects began with permanent ones. It is fit for a message.
    package let permanentAddress: String?

    package init(target: UInt64, permanentAddress: String?) {
      self.target = target
      self.permanentAddress = permanentAddress
    }
  }

  public init(status: Int = 200, headers: Parameters = [:], body: [UInt8] = [], url: String) {
    self.status = status
    self.headers = headers
    self.url = url
    content = .memory(body)
  }

  /// Decompressed.
  public var body: [UInt8] {
    get { (try? content.load()) ?? [] }
    set { content = .memory(newValue) }
  }

  public var isSuccess: Bool { (200..<300).contains(status) }

  /// The cookies for the next request: the earlier ones, and those that this reply sets.
  package func cookies(at now: Instant) -> CookieJar {
    guard let header = headers["set-cookie"], let address = WebAddress(url) else { return earlierCookies }
    var jar = earlierCookies
    jar.store(header, from: address, at: now)
    return jar
  }
}
