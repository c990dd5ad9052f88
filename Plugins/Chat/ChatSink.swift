import PluginKit
import WebhookPlugin

/// How one chat service takes a message. Its options are those of its sink, beside `text`.
package protocol ChatService: PluginOptions {
  static var name: String { get }
  static var summary: String { get }
  static var format: MessageFormat { get }

  /// The address that the configuration names.
  var url: String { get }

  /// - Parameter text: escaped and cut to `format`.
  func request(sending text: String) -> HTTPRequest

  /// What `check` is to report about the options. Nothing by default.
  var mistakes: [OptionMistake] { get }
}

extension ChatService {
  package var mistakes: [OptionMistake] { [] }
}

extension HTTPRequest {
  init(posting body: JSON, to url: String) {
    self.init(url, method: "POST", headers: ["Content-Type": "application/json"], body: body.serialized)
  }
}

/// A sink that sends each record as a message of plain text.
package final class ChatSink<Service: ChatService>: CallbackSinkPlugin {
  package static var name: String { Service.name }
  package static var summary: String { Service.summary }
  package static var placement: SinkPlacement { .oneNode }
  package static var takesRetry: Bool { true }
  package static var shortestInterval: Duration { .seconds(1) }

  package struct Options: PluginOptions {
    @OptionGroup var service: Service
    @Option("The message. By default, the title and the link.") var text: RecordTemplate?

    package init() {}
  }

  package static func mistakes(in options: Options) -> [OptionMistake] { options.service.mistakes }

  private let options: Options
  private let poster: RecordPoster

  package init(options: Options, context: SinkContext) {
    self.options = options
    poster = RecordPoster(
      context: context, origin: WebAddress(options.service.url)?.origin, timeout: nil, readsWaits: true)
  }

  package func write(_ batch: ArraySlice<SinkRecord>, then done: @escaping WriteCompletion) -> (any Cancellable)? {
    let record = batch[batch.startIndex]
    let text: String
    do throws(FetchError) {
      if let template = options.text {
        text = try template.text(for: record)
      } else {
        text = usualText(for: try record.json())
      }
    } catch {
      done(.success(.refused(error)))
      return nil
    }
    let request = options.service.request(sending: Service.format.message(text))
    return poster.post(request, for: record, read: { askedWait(in: $0) }, then: done)
  }
}

/// The title and the link; for an alert its state too, and for a batch those of its items.
private func usualText(for record: JSON) -> String {
  if record["kind"] == "batch", let items = record["data"]["items"].array, !items.isEmpty {
    return items.map(usualText).joined(separator: "\n\n")
  }
  let state = record["kind"] == "alert" ? record["data"]["alert"]["state"].string.map { $0 + ": " } : nil
  let title = record["title"].filledText ?? record["summary"].filledText ?? record["id"].text ?? ""
  return (state ?? "") + title + (record["url"].filledText.map { "\n" + $0 } ?? "")
}

/// The wait in the body of a 429. One in its headers is obeyed by the gate.
private func askedWait(in reply: HTTPReply) -> RecordPoster.Verdict? {
  guard reply.status == 429 else { return nil }
  let body = reply.errorBody
  let asked = body["retry_after"].text ?? body["parameters"]["retry_after"].text
  guard let seconds = asked.flatMap({ Double($0) }), seconds >= 0 else { return nil }
  return .fault(FetchError(reply), wait: .seconds(min(seconds, 86_400)))
}
