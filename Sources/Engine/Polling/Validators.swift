import Hashing
import PluginKit

/// What is kept of a poll of one request, in order to tell whether the next poll would give the same items.
struct Validators: Sendable {
  /// A hash of the request, and of all the settings that decide which records its reply gives.
  var request: UInt64
  /// A hash of the reply's body, links and type. It is 0 if the reply is not known.
  var reply: UInt64
  var entityTag: String?
  var lastModified: String?
  /// A hash of the address that gave the reply, if redirects led there.
  var redirectTarget: UInt64?

  /// A longer validator is a server's mistake, and would only fill the state.
  private static let longest = 1024
  /// How far a server's clock may be ahead of ours.
  private static let clockTolerance = Duration.seconds(300)

  /// The value of `request`.
  static func identity(of request: HTTPRequest, settings: Digest) -> UInt64 {
    var digest = settings.followed(by: Digest(of: request.method)).followed(by: Digest(of: request.url))
    func add(_ entry: (name: String, value: String)) {
      digest = digest.followed(by: Digest(of: entry.name)).followed(by: Digest(of: entry.value))
    }
    for entry in request.query.entries where !request.volatileParameters.contains(entry.name) { add(entry) }
    for entry in request.headers.entries { add(entry) }
    return digest.followed(by: Digest(of: request.body ?? [])).low
  }

  /// Makes a GET conditional, unless it has a condition of its own.
  func apply(to request: inout HTTPRequest, at now: Instant) {
    let hasOwnCondition = request.headers.entries.contains { $0.name.looseName.hasPrefix("if") }
    guard request.method.uppercased() == "GET", !hasOwnCondition else { return }
    // Earlier versions stored a date in the future too.
    let date = lastModified.flatMap { Self.isInFuture($0, replyDate: nil, now: now) ? nil : $0 }
    request.condition = RequestCondition(entityTag: entityTag, lastModified: date, redirectTarget: redirectTarget)
  }

  /// These validators after a 304, which replaces those that it carries. Nil if the 304 came from another address.
  func renewed(by reply: HTTPReply, at now: Instant) -> Validators? {
    guard redirectTarget == reply.redirection?.target else { return nil }
    var renewed = self
    renewed.entityTag = Self.header("etag", of: reply) ?? entityTag
    if reply.headers["last-modified"] != lastModified {
      renewed.lastModified = Self.lastModified(of: reply, at: now) ?? lastModified
    }
    return renewed
  }

  /// These validators as they may be stored. The headers are dropped if a service has put a secret in one.
  func without(_ secrets: Secrets) -> Validators {
    guard !secrets.isEmpty, secrets.appear(in: [JSON(entityTag), JSON(lastModified)]) else { return self }
    return Validators(request: request, reply: reply)
  }

  private static func header(_ name: String, of reply: HTTPReply) -> String? {
    reply.headers[name].flatMap { $0.isEmpty || $0.utf8.count > longest || !$0.isFitForHeader ? nil : $0 }
  }

  /// A date in the future is left out. Sent back, it would get a 304 for every change until that date.
  private static func lastModified(of reply: HTTPReply, at now: Instant) -> String? {
    header("last-modified", of: reply).flatMap { isInFuture($0, replyDate: reply.headers["date"], now: now) ? nil : $0 }
  }

  private static func isInFuture(_ text: String, replyDate: String?, now: Instant) -> Bool {
    guard let time = Instant(parsing: text) else { return false }
    return time > min(now + clockTolerance, replyDate.flatMap { Instant(parsing: $0) } ?? .distantFuture)
  }
}

extension Validators {
  init(request: UInt64, reply: HTTPReply, at now: Instant) throws(FetchError) {
    // A body in a file is hashed piece by piece, so that it need not be loaded.
    let size = reply.content.count
    let step = ReplyBody.mostBytesInMemory
    var body = Digest(of: try reply.content.read(0..<min(step, size)))
    for start in stride(from: step, to: size, by: step) {
      body = body.followed(by: Digest(of: try reply.content.read(start..<min(start + step, size))))
    }
    let context = Digest(of: reply.headers["link"] ?? "").followed(by: Digest(of: reply.headers["content-type"] ?? ""))
    self.init(
      request: request, reply: body.followed(by: context).low,
      entityTag: Self.header("etag", of: reply), lastModified: Self.lastModified(of: reply, at: now),
      redirectTarget: reply.redirection?.target)
  }
}
