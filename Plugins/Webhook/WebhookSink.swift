import Auth
import Expressions
import Platform
import PluginKit
import Reading

/// The `webhook` sink, which sends each record in a request of its own.
package final class WebhookSink: CallbackSinkPlugin {
  package static let name = "webhook"
  package static let summary = "Sends each record to a URL."
  package static let placement = SinkPlacement.oneNode
  package static let takesRetry = true

  package struct Options: PluginOptions {
    @PerRecord var request: RecordOptions<RequestOptions>
    @Option("For one record. 30s by default.") var timeout: Duration?
    @Option("An expression over the reply's body. Text from it refuses the record.") var error: Expression?
    @Option(ReplyRules.help) var rules: DeliveryRules?

    package init() {}
  }

  struct RequestOptions: PluginOptions {
    @Secret("Where each record is sent. It is treated as a secret.", as: .url) var url: String
    @Option("The request's method.") var method = "POST"
    @Option("Headers of the request.") var headers: Parameters = [:]
    @Option("How to sign in.") var auth: AuthOption?
    @Option("Text goes as it is, and a mapping as JSON. By default, the record.") var body: JSON?
  }

  /// What is the same for every record can be checked in advance.
  package static func mistakes(in options: Options) -> [OptionMistake] {
    let input = options.request.input
    let fixed = RequestOptions.declarations.compactMap { option -> (key: String, value: Setting)? in
      guard let setting = input.setting[option.name], !setting.contains(template: \.usesInput) else { return nil }
      return (option.name, setting)
    }
    // A URL is required, so one that reads the record gets a stand-in. Of two entries, the first counts.
    let standIn: (key: String, value: Setting) = ("url", .value("/"))
    do {
      _ = try RequestOptions.decode(input.with(.mapping(fixed + [standIn])))
      return []
    } catch {
      return [OptionMistake(error.description, at: .key(error.option ?? ""))]
    }
  }

  private let options: RecordOptions<RequestOptions>
  private let error: Expression?
  private let rules: ReplyRules?
  private let hasRetry: Bool
  private let poster: RecordPoster

  package init(options: Options, context: SinkContext) {
    self.options = options.request
    error = options.error
    rules = options.rules?.rules
    hasRetry = context.hasRetry
    poster = RecordPoster(
      context: context, origin: Self.fixedOrigin(in: options.request.input), timeout: options.timeout,
      readsWaits: rules != nil)
  }

  package func write(_ batch: ArraySlice<SinkRecord>, then done: @escaping WriteCompletion) -> (any Cancellable)? {
    let record = batch[batch.startIndex]
    var request: HTTPRequest
    do {
      request = try self.request(for: record)
    } catch {
      done(.success(.refused(error)))
      return nil
    }
    let scope = record.scope(with: options.input.scope.variables)
    request.rules = rules?.judge(in: scope) { $0.value() }
    let read: @Sendable (HTTPReply) -> RecordPoster.Verdict? = { [error, hasRetry] reply in
      Self.verdict(of: reply.ruling, hasRetry: hasRetry) ?? error.flatMap { Self.verdict(of: $0, on: reply, in: scope) }
    }
    return poster.post(request, for: record, read: read, then: done)
  }

  private static func verdict(of ruling: Ruling?, hasRetry: Bool) -> RecordPoster.Verdict? {
    switch ruling {
    case .skip, nil: return nil
    case .fail(let error):
      var refusal = SinkRefusal(error)
      refusal.isFinal = true
      return .refusal(refusal)
    case .retry(let error, let wait):
      var refusal = SinkRefusal(error)
      refusal.wait = wait
      return hasRetry ? .refusal(refusal) : .fault(error, wait: wait)
    }
  }

  private static func verdict(of error: Expression, on reply: HTTPReply, in scope: Scope) -> RecordPoster.Verdict? {
    var scope = scope
    scope.variables["headers"] = reply.headers.json
    let body = reply.value()
    // A good reply often has another shape than a bad one, so a failure of the expression means no error.
    guard let said = try? error.first(body, in: scope), said.number == nil else { return nil }
    guard !([.null, false, "", [], [:]] as [JSON]).contains(said) else { return nil }
    let words = (said.bool == nil ? said : body).complaint
    let failure = FetchError(FetchError.Kind(status: reply.status), words, status: reply.status)
    // A receiver that is down, busy or locked explains itself too, but says nothing about the record.
    let isReceiversFault = reply.status >= 500 || [401, 403, 408, 429].contains(reply.status)
    return isReceiversFault ? .fault(failure, wait: nil) : .refusal(SinkRefusal(failure))
  }

  /// The URL's origin, if the configuration decides it and not the record.
  private static func fixedOrigin(in input: OptionInput) -> String? {
    switch input.setting["url"] {
    case .value(.string(let url)): return WebAddress(url)?.origin
    case .template(let template, _):
      if template.fixesOrigin { return WebAddress(template.literalPrefix)?.origin }
      // In a `plugin.yaml`, it may come from `$options`. The gate trusts no other origin that a record may lead to.
      guard template.uses(variable: "options") else { return nil }
      return originBeforeRecord(of: template, in: input.scope)
    default: return nil
    }
  }

  /// The origin of the text up to the first `{{ … }}` that reads the record, which itself may fail without one.
  private static func originBeforeRecord(of template: Template, in scope: Scope) -> String? {
    let source = Bytes(template.source.utf8)
    var origin: String?
    var end = 0
    while let close = source.firstIndex(ofRun: Bytes("}}".utf8), from: end) {
      end = close + 2
      let next = source.firstIndex(ofRun: Bytes("{{".utf8), from: end) ?? source.count
      guard let start = try? Template(Bytes(source[..<next]).text, variables: ["options"]) else { continue }
      if start.usesInput { break }
      origin = (try? start.url(.null, in: scope)).flatMap(WebAddress.init)?.origin
    }
    return origin
  }

  private func request(for record: SinkRecord) throws(FetchError) -> HTTPRequest {
    let hasOwnBody = options.input.setting["body"] != nil
    let options = try options.filledIn(from: record)
    guard WebAddress(options.url)?.isHTTP == true else { throw FetchError(.expression, "url: it is no http(s) URL") }

    var request = HTTPRequest(options.url, method: options.method.uppercased())
    request.authenticator = options.auth?.authenticator
    // A title with a line end in it must not become a header of its own.
    request.headers = Parameters(options.headers.entries.map { ($0.name, $0.value.printableLine) })
    request.attach(form: nil, body: options.body)
    if !hasOwnBody, request.method != "GET" {
      request.body = record.line
      request.headers.setUnlessGiven("Content-Type", "application/json")
    }
    return request
  }
}
