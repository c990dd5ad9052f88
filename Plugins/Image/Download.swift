import Platform
import PluginKit

/// Gets one picture from the cache or else the network. Calls that want the same one at once share a request.
final class Download {
  /// For each file that is being downloaded, the calls that wait for it.
  private static let underWay = Locked<[String: [Confined<Download>]]>([:])

  private let url: String
  private let key: String
  private let cache: ImageCache
  private let context: PollContext
  private var answer: ((Result<ImageCache.File, FetchError>) -> Void)?
  private var request: AnyCancellable?
  private var isFirstInLine = false

  init(
    _ url: String, key: String, into cache: ImageCache, in context: PollContext,
    then answer: @escaping (Result<ImageCache.File, FetchError>) -> Void
  ) {
    self.url = url
    self.key = key
    self.cache = cache
    self.context = context
    self.answer = answer
  }

  private var place: String { Path.join(cache.folder, key) }

  func start() {
    guard answer != nil else { return }
    let waiter = Confined(self, to: context.scheduler)
    isFirstInLine = Self.underWay.withLock { [place] underWay in
      if underWay[place]?.append(waiter) != nil { return false }
      underWay[place] = []
      return true
    }
    guard isFirstInLine else { return }
    if let file = cache.file(key) { return finish(.success(file)) }
    var get = HTTPRequest(url, headers: ["Accept": "image/*"])
    get.isConditional = false
    get.maxSize = cache.maxSize
    request = context.http.send(get).sink { [self] completion in
      if case .failure(let error) = completion { finish(.failure(error)) }
    } receiveValue: { [self] reply in
      finish(Result { () throws(FetchError) in try store(reply) })
    }
  }

  /// Restarts the calls that waited for this download. They find the file, or else one of them requests it.
  func cancel() {
    answer = nil
    request.take()?.cancel()
    guard isFirstInLine else { return }
    isFirstInLine = false
    let waiters = Self.underWay.withLock { [place] in $0.removeValue(forKey: place) }
    for waiter in waiters ?? [] { waiter.send { $0.start() } }
  }

  private func finish(_ result: Result<ImageCache.File, FetchError>) {
    let answer = answer
    cancel()
    answer?(result)
  }

  private func store(_ reply: HTTPReply) throws(FetchError) -> ImageCache.File {
    guard reply.isSuccess else { throw FetchError(reply) }
    let claimed = reply.headers["content-type"]
    guard let type = ImageType(of: reply.body, claimed: claimed) else {
      throw FetchError(.decoding, "the reply is not a picture (\(reply.body.count) bytes of \(claimed ?? "no type"))")
    }
    guard reply.body.count <= cache.maxSize else {
      throw FetchError(.limit, "the picture has \(reply.body.count) bytes, more than the whole cache (maxSize)")
    }
    do { return try cache.store(reply.body, as: type, key: key) } catch { throw FetchError(.plugin, error.description) }
  }
}
