import Configuration
import Expressions
import Hashing
import Platform
import Store

/// Sends each record in a request, through the gate that every request passes.
struct Webhook: Courier {
  /// The statuses that are about this one record. Any other failure is the receiver's, and may pass.
  private static let refusals = [400, 413, 422]

  let name: String
  let setting: Setting
  let timeout: Duration
  let context: SinkContext
  let waiter: Waiter

  func deliver(_ entry: JournalEntry) throws -> Delivery {
    let request: HTTPRequest
    do { request = try self.request(for: entry) } catch { return .refused(error) }
    var policy = RequestPolicy(sender: "sink:" + name, plugin: nil)
    policy.timeout = timeout
    policy.namedOrigins = namedOrigin.map { [$0] } ?? []
    let result: Result<HTTPReply, FetchError> = try waiter.answer {
      context.control.send(request, policy: policy, then: $0)
    }
    switch result {
    case .success(let reply) where reply.isSuccess: return .delivered
    case .success(let reply) where Self.refusals.contains(reply.status):
      return .refused(Self.hiding(request.url, in: FetchError(reply)))
    case .success(let reply): throw SinkError(Self.hiding(request.url, in: FetchError(reply)).message)
    // The guard will never allow an address that this record chose.
    case .failure(let error) where error.kind == .limit && policy.namedOrigins.isEmpty: return .refused(error)
    case .failure(let error): throw SinkError(Self.hiding(request.url, in: error).message)
    }
  }

  /// The origin, if the configuration rather than the record decides it.
  private var namedOrigin: String? {
    switch setting["url"] {
    case .value(.string(let url)): return WebAddress(url)?.origin
    case .template(let template, _):
      return template.fixesOrigin ? WebAddress(template.literalPrefix)?.origin : nil
    default: return nil
    }
  }

  private func request(for entry: JournalEntry) throws(FetchError) -> HTTPRequest {
    let scope = Scope(now: Instant(unixMilliseconds: entry.time))
    let input = OptionInput(setting, record: try entry.record(), scope: scope)
    let options: WebhookOptions
    do { options = try WebhookOptions.decode(input) } catch { throw FetchError(.expression, "\(error)") }
    guard WebAddress(options.url)?.isHTTP == true else { throw FetchError(.expression, "url: it is no http(s) URL") }

    var request = HTTPRequest(options.url, method: options.method.uppercased(), auth: options.auth?.authentication)
    request.isConditional = false
    // A title with a line end in it must not become a header of its own.
    request.headers = Parameters(options.headers.entries.map { ($0.name, $0.value.printableLine) })
    // `seq` alone would repeat after the state is removed.
    request.headers.setUnlessGiven("Idempotency-Key", Digest(of: name).followed(by: Digest(of: entry.line)).hex)
    if let text = options.body?.string {
      request.body = Bytes(text.utf8)
      request.headers.setUnlessGiven("Content-Type", "text/plain; charset=utf-8")
    } else if let body = options.body?.serialized
      ?? (setting["body"] == nil && request.method != "GET" ? entry.line : nil)
    {
      request.body = body
      request.headers.setUnlessGiven("Content-Type", "application/json")
    }
    return request
  }

  /// The path of a webhook is often its key, and a receiver's error page may repeat it.
  private static func hiding(_ url: String, in error: FetchError) -> FetchError {
    FetchError(error.kind, Secrets([url, WebAddress(url)?.path ?? ""]).masked(error.message), status: error.status)
  }
}
