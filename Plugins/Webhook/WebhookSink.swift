import Auth
import Expressions
import Hashing
import Platform
import PluginKit

/// The `webhook` sink, which sends each record in a request of its own.
package final class WebhookSink: CallbackSinkPlugin {
  package static let name = "webhook"
  package static let summary = "Sends each record to a URL."
  package static let placement = SinkPlacement.oneNode

  package struct Options: PluginOptions {
    @PerRecord var request: RecordOptions<RequestOptions>
    @Option("For one record. 30s by default.") var timeout: Duration?

    package init() {}
  }

  struct RequestOptions: PluginOptions {
    @Secret("Where each record is sent. It is treated as a secret.", as: .url) var url: String
    @Option("The request's method.") var method = "POST"
    @Option("Headers of the request.") var headers: Parameters = [:]
    @Option("`bearer`, `basic` or `oauth2`.") var auth: AuthOption?
    @Option("Text goes as it is, and a mapping as JSON. By default, the record.") var body: JSON?
  }

  /// A request that is the same for every record can be checked in advance.
  package static func mistakes(in options: Options) -> [OptionMistake] {
    let input = options.request.input
    guard input.setting["url"] != nil, !input.setting.contains(template: \.usesInput) else { return [] }
    do {
      _ = try RequestOptions.decode(input)
      return []
    } catch {
      return [OptionMistake(error.description, at: .key(error.option ?? ""))]
    }
  }

  /// The statuses that are about this one record. Any other failure is the receiver's, and may pass.
  private static let refusingStatuses = [400, 413, 422]

  private let options: RecordOptions<RequestOptions>
  private let context: SinkContext
  private var policy: RequestPolicy

  package init(options: Options, context: SinkContext) {
    self.options = options.request
    self.context = context
    policy = RequestPolicy(sender: "sink:" + context.name, plugin: nil)
    policy.timeout = options.timeout ?? .seconds(30)
    policy.namedOrigins = Self.fixedOrigin(of: options.request.input.setting["url"]).map { [$0] } ?? []
  }

  package func write(_ batch: ArraySlice<SinkRecord>, then done: @escaping WriteCompletion) -> (any Cancellable)? {
    let record = batch[batch.startIndex]
    let request: HTTPRequest
    do {
      request = try self.request(for: record)
    } catch {
      done(.success(.refused(error)))
      return nil
    }
    let isChosenByRecord = policy.namedOrigins.isEmpty
    let cancel = context.send(request, policy) { result in
      done(Result { try Self.progress(after: result, of: record, to: request.url, isChosenByRecord: isChosenByRecord) })
    }
    return Alarm {
      cancel()
      done(.failure(SinkError("stopped")))
    }
  }

  private static func progress(
    after result: Result<HTTPReply, FetchError>, of record: SinkRecord, to url: String, isChosenByRecord: Bool
  ) throws(SinkError) -> SinkProgress {
    switch result {
    case .success(let reply) where reply.isSuccess:
      if reply.isSignInPage(reachedFrom: url) { throw SinkError("the request is redirected to a sign-in page") }
      return .written(through: record)
    case .success(let reply):
      let error = hiding(url, in: FetchError(reply))
      guard refusingStatuses.contains(reply.status) else { throw SinkError(error.message) }
      return .refused(error)
    // The guard will never allow an address that this record chose.
    case .failure(let error) where error.kind == .limit && isChosenByRecord: return .refused(error)
    case .failure(let error): throw SinkError(hiding(url, in: error).message)
    }
  }

  /// The URL's origin, if the configuration decides it and not the record.
  private static func fixedOrigin(of url: Setting?) -> String? {
    switch url {
    case .value(.string(let url)): WebAddress(url)?.origin
    case .template(let template, _): template.fixesOrigin ? WebAddress(template.literalPrefix)?.origin : nil
    default: nil
    }
  }

  private func request(for record: SinkRecord) throws(FetchError) -> HTTPRequest {
    let hasOwnBody = options.input.setting["body"] != nil
    let options = try options.filledIn(from: record)
    guard WebAddress(options.url)?.isHTTP == true else { throw FetchError(.expression, "url: it is no http(s) URL") }

    var request = HTTPRequest(options.url, method: options.method.uppercased())
    request.authenticator = options.auth?.authenticator
    request.isConditional = false
    // A title with a line end in it must not become a header of its own.
    request.headers = Parameters(options.headers.entries.map { ($0.name, $0.value.printableLine) })
    // `seq` alone would repeat after the state is removed.
    let line = record.line
    request.headers.setUnlessGiven("Idempotency-Key", Digest(of: context.name).followed(by: Digest(of: line)).hex)
    if let text = options.body?.string {
      request.body = Bytes(text.utf8)
      request.headers.setUnlessGiven("Content-Type", "text/plain; charset=utf-8")
    } else if let body = options.body?.serialized ?? (!hasOwnBody && request.method != "GET" ? line : nil) {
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
