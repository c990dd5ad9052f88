import Hashing
import Platform
import PluginKit

/// Answers from the recordings in a folder, before `start` returns and without the network.
package final class ReplayTransport: HTTPTransport {
  private let folder: String
  private let secrets: Secrets
  /// The replies to each request that are still to come. The last one stays.
  private let replies: Locked<[Digest: Deque<Result<HTTPReply, FetchError>>]>

  /// Why the folder cannot be replayed, if so. Every exchange then fails with it.
  package let fault: FetchError?

  package init(folder: String, secrets: Secrets) {
    self.folder = folder
    self.secrets = secrets
    var replies: [Digest: Deque<Result<HTTPReply, FetchError>>] = [:]
    var fault: FetchError?
    do {
      for name in try Files.list(folder).filter({ $0.hasSuffix(".http") }).map(FileName.init).sorted() {
        let path = Path.join(folder, name.text)
        for recording in try Recording.read(Files.read(path), from: path) {
          replies[recording.request.key, default: Deque()].append(recording.result)
        }
      }
    } catch {
      fault = FetchError(.plugin, "\(error)")
    }
    self.replies = Locked(replies)
    self.fault = fault
  }

  package func start(_ exchange: Exchange, then: @escaping @Sendable (Result<HTTPReply, FetchError>) -> Void)
    -> @Sendable () -> Void
  {
    then(answer(exchange))
    return {}
  }

  private func answer(_ exchange: Exchange) -> Result<HTTPReply, FetchError> {
    if let fault { return .failure(fault) }
    let request = SavedRequest(exchange, secrets: secrets)
    guard let result = next(for: request.key) ?? next(for: request.withoutBody.key) else {
      if exchange.plugin == nil { return .success(HTTPReply(url: exchange.url)) }
      let body = request.body.map { " with the body \($0.shortened(to: 200))" } ?? ""
      return .failure(FetchError(.plugin, "no recording in \(folder) answers `\(request.line)`\(body)"))
    }
    return result.flatMap { reply in
      guard reply.body.count <= exchange.maxSize else {
        return .failure(ReplyBuffer(maxSize: exchange.maxSize).tooLarge)
      }
      return .success(HTTPReply(status: reply.status, headers: reply.headers, body: reply.body, url: exchange.url))
    }
  }

  private func next(for key: Digest) -> Result<HTTPReply, FetchError>? {
    replies.withLock { $0[key]?.count == 1 ? $0[key]?.first : $0[key]?.popFirst() }
  }

  /// Sorts `page-2.http` before `page-10.http`.
  private struct FileName: Comparable {
    let text: String
    private let order: String

    init(_ text: String) {
      let stem = text.dropLast(".http".count)
      let digits = stem.reversed().prefix(while: \.isNumber).count
      self.text = text
      order =
        stem.dropLast(digits) + String(repeating: "0", count: digits == 0 ? 0 : max(0, 20 - digits))
        + stem.suffix(digits)
    }

    static func < (left: FileName, right: FileName) -> Bool { left.order < right.order }
  }
}
