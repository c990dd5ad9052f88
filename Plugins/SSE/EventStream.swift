import Platform
import PluginKit
import Reading

/// One connection to an event stream. The last event's id is the feed's cursor, and is stored with that event's records.
final class EventStream: StreamProtocol {
  private static let longestPause = Duration.seconds(300)
  /// A server would refuse a longer header, and so would never let us connect again.
  private static let longestID = 4096

  private(set) var request: HTTPRequest

  private let types: Set<String>?
  private var parser: EventParser
  private var reader: MessageReader
  private var headers = JSON.null

  init(_ options: SSE.Options, in context: PollContext) throws(FetchError) {
    types = options.events.map { Set($0) }
    parser = EventParser(limit: context.limits.bodySize)
    reader = try MessageReader(options.reading, in: context)
    request = HTTPRequest(options.url, headers: options.headers ?? [:])
    request.authenticator = options.auth?.authenticator
    request.tls = options.tls?.files ?? TLSFiles()
    request.headers.setUnlessGiven("Accept", "text/event-stream")
    request.headers.setUnlessGiven("Cache-Control", "no-cache")
    // A server or proxy that compresses would hold events back until it has enough of them.
    request.headers.setUnlessGiven("Accept-Encoding", "identity")
    if let id = context.cursor.string, !id.isEmpty {
      request.headers.replace("Last-Event-ID", with: id)
      request.pageTokens = [id]
    }
  }

  var requestedPause: Duration? { parser.retry.map { min(.milliseconds($0), Self.longestPause) } }

  func begin(after reply: HTTPReply) throws(FetchError) {
    guard reply.isSuccess else { throw FetchError(reply) }
    guard reply.status != 204 else {
      throw FetchError(.http, "HTTP 204: the server has no stream to give", status: 204)
    }
    headers = reply.headers.json
    // A scripted reply need not have a type.
    guard reply.connection != nil, let type = reply.headers["content-type"] else { return }
    guard type.lowercased().hasPrefix("text/event-stream") else {
      throw FetchError(.decoding, "the reply is \(type.shortened(to: 100)), not an event stream (text/event-stream)")
    }
  }

  func take(_ bytes: Bytes) -> (messages: [Page], ending: Completion<FetchError>?) {
    (parser.events(adding: bytes).map { page(of: $0) }, bytes.isEmpty ? .finished : nil)
  }

  func end() {}

  private func page(of event: EventParser.Event) -> Page {
    var page = Page()
    if types?.contains(event.type) ?? true {
      var message = MessageReader.Message(event.data, variables: ["event": .string(event.type), "headers": headers])
      message.id = event.id?.isEmpty == false ? event.id : nil
      page = event.isTooLong ? MessageReader.tooLong : reader.page(of: message)
    }
    if let id = event.id, id.isFitForHeader, id.utf8.count <= Self.longestID { page.checkpoint = .string(id) }
    return page
  }
}
