import Auth
import Expressions
import Platform
import PluginKit

/// The `webhook` sink, which sends each record in a request of its own.
package final class WebhookSink: CallbackSinkPlugin {
  package static let name = "webhook"
  package static let summary = "Sends each record to a URL."
  package static let placement = SinkPlacement.oneNode
  package static let takesRetry = true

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

  private let options: RecordOptions<RequestOptions>
  private let poster: RecordPoster

  package init(options: Options, context: SinkContext) {
    self.options = options.request
    poster = RecordPoster(
      context: context, origin: Self.fixedOrigin(in: options.request.input), timeout: options.timeout,
      readsWaits: false)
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
    return poster.post(request, for: record, read: { _ in nil }, then: done)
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
    if let text = options.body?.string {
      request.body = Bytes(text.utf8)
      request.headers.setUnlessGiven("Content-Type", "text/plain; charset=utf-8")
    } else if let body = options.body?.serialized ?? (!hasOwnBody && request.method != "GET" ? record.line : nil) {
      request.body = body
      request.headers.setUnlessGiven("Content-Type", "application/json")
    }
    return request
  }
}
