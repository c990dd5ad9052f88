import Expressions
import PluginKit
import Reading

/// A successful reply whose items are being read, about a thousand at a time.
final class OpenReply {
  let reply: HTTPReply
  /// How many items the service has sent in the pieces so far, good or bad.
  private(set) var itemCount = 0

  private var reader: Reader
  private let body: BodyReader

  /// Fails if the reply's status or the option `error` makes it a failure.
  init(
    _ reply: HTTPReply, at location: PageLocation, settings: HTTPSettings, context: PollContext
  ) throws(FetchError) {
    guard reply.isSuccess || settings.error != nil else { throw FetchError(reply) }
    var reader = Reader(settings.reading, in: context)
    reader.mapping.base = WebAddress.base(reply.url)
    if !settings.isDecidedByBody {
      reader.mapping.scope.variables["headers"] = reply.headers.json
    }
    if settings.paging != nil { reader.mapping.scope.variables["page"] = location.page }
    do {
      body = try reader.open(
        reply.content, contentType: reply.headers["content-type"], name: reply.url, isFirstPage: location.isFirst,
        needsValue: settings.readsWholeBody)
    } catch {
      throw reply.isSuccess ? FetchError(error.kind, error.message, status: reply.status) : FetchError(reply)
    }
    self.reply = reply
    self.reader = reader
    try checkForFailure(settings)
  }

  var isAtEnd: Bool { body.isAtEnd }

  /// The next items, and the elements of the body that they were made from.
  func nextPiece() throws(FetchError) -> (page: Page, elements: [JSON]) {
    let selection = try body.next()
    itemCount += selection.count
    return (reader.page(of: selection), selection.elements)
  }

  /// The result of an option's expression over an element, or by default over the whole body.
  func evaluate(_ expression: Expression?, of option: String, over element: JSON? = nil) throws(FetchError) -> JSON {
    do {
      return try expression?.first(element ?? body.value ?? .null, in: reader.mapping.scope) ?? .null
    } catch {
      throw FetchError(.expression, "\(option): \(error)")
    }
  }

  private func checkForFailure(_ settings: HTTPSettings) throws(FetchError) {
    // A good reply often has another shape than a bad one (a list has no `.error`), so a failure here means no error.
    if let said = try? evaluate(settings.error, of: "error"), said.hasValue, said.number == nil {
      let words = (said.bool == nil ? said : body.value ?? .null).complaint
      throw FetchError(FetchError.Kind(status: reply.status), words, status: reply.status)
    }
    guard reply.isSuccess else { throw FetchError(reply) }
    // A broken server sends an empty reply. It counts as an empty list only if its type or `format` allows for one.
    if body.format == .text || reply.headers["content-type"] == nil, settings.reading.format == nil, try isBlank() {
      throw FetchError(.decoding, "the reply is empty; set format if that is to be expected", status: reply.status)
    }
  }

  private func isBlank() throws(FetchError) -> Bool {
    let size = reply.content.count
    let step = 4096
    for start in stride(from: 0, to: size, by: step) {
      if try reply.content.read(start..<min(start + step, size)).contains(where: { $0 > 0x20 }) { return false }
    }
    return true
  }
}
