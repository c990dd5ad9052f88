import Expressions
import Formats
import Hashing
import Platform
import PluginKit

/// Makes a page of each message that a source is sent. A message that cannot be read gives a page with an error.
package struct MessageReader {
  package struct Message {
    package var bytes: Bytes
    /// What expressions read besides the message, such as `$topic`.
    package var variables: JSONObject
    /// The id that the protocol gives the message. It is the item's, unless `fields.id` is set.
    package var id: String?
    /// Where the message was published. Equal messages without an id are different items in different channels.
    package var channel: String?

    package init(_ bytes: Bytes, variables: JSONObject = [:]) {
      self.bytes = bytes
      self.variables = variables
    }
  }

  private var reader: Reader
  private var lines: LineDocuments
  private var count = 0
  private let hasOwnIDs: Bool
  private let clock: any Scheduler

  package init(_ options: ReadingOptions, in context: PollContext) throws(FetchError) {
    reader = Reader(options, in: context)
    hasOwnIDs = options.item.fields?.id != nil
    clock = context.scheduler
    do { lines = try LineDocuments(reader.settings) } catch { throw FetchError(.plugin, error.description) }
  }

  /// What stands for a message that is longer than the limit.
  package static var tooLong: Page { Page(errors: [FetchError(.limit, "a message is longer than limits.bodySize")]) }

  /// Reads a message as a line of a program's output is read. One of several lines in a `format` is a whole document.
  package mutating func page(of message: Message) -> Page {
    guard message.bytes.count <= reader.settings.limits.bodySize else { return Self.tooLong }
    guard !message.bytes.allSatisfy(\.isASCIISpace) else { return Page() }
    do {
      let isDocument = reader.settings.format != nil && message.bytes.dropLast().contains(.newline)
      let document = try isDocument ? whole(message.bytes, contentType: nil) : line(message.bytes)
      return try page(of: document, in: message)
    } catch {
      return Page(errors: [error])
    }
  }

  /// Reads the body of a request, whose type may tell its format.
  package mutating func page(ofBody message: Message, contentType: String?) -> Page {
    do {
      return try page(of: body(message.bytes, contentType: contentType), in: message)
    } catch {
      return Page(errors: [error])
    }
  }

  private mutating func body(_ bytes: Bytes, contentType: String?) throws(FetchError) -> Document {
    let opening = Opening(bytes, contentType: contentType)
    guard opening != .nothing else { throw FetchError(.decoding, "the body is empty") }
    let type = contentType.map(MediaType.init)
    let label = type.flatMap { Format(mediaType: $0) } ?? .text
    if reader.settings.format != nil || label != .text || opening == .markup || Compression(of: bytes) != nil {
      return try whole(bytes, contentType: contentType)
    }
    // `curl --data` calls any body a form, so one that opens like JSON is read as JSON.
    guard type?.subtype == "x-www-form-urlencoded", opening == .other else { return try line(bytes) }
    let fields = Parameters(encoded: bytes.text).json
    do { return try Document(.value(fields), as: .json, settings: reader.settings) } catch {
      throw FetchError(error)
    }
  }

  private func whole(_ bytes: Bytes, contentType: String?) throws(FetchError) -> Document {
    try reader.document(bytes, contentType: contentType, name: nil)
  }

  private mutating func line(_ bytes: Bytes) throws(FetchError) -> Document {
    count += 1
    do { return try lines.document(of: bytes, number: count) } catch { throw FetchError(error) }
  }

  private mutating func page(of document: Document, in message: Message) throws(FetchError) -> Page {
    reader.mapping.scope.now = Scope(now: clock.now).now
    for (name, value) in message.variables { reader.mapping.scope.variables[name] = value }
    // A message in which `items` finds nothing, such as a heartbeat, is no fault.
    var selection = try reader.select(from: document, isFirstPage: false)
    selection.fallbackIDs = [:]
    if let channel = message.channel, !hasOwnIDs {
      for (index, element) in selection.elements.enumerated() {
        selection.fallbackIDs[index] = Digest(of: channel).followed(by: Digest(of: element)).hex
      }
    }
    var page = reader.page(of: selection)
    guard let id = message.id, !hasOwnIDs else { return page }
    for index in page.items.indices {
      page.items[index].id = selection.elements.count == 1 ? id : "\(id):\(index + 1)"
      page.items[index].formerReading = nil
    }
    return page
  }
}
