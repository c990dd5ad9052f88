import Expressions
import Formats
import PluginKit

/// Turns a body into a page, as the reading options say.
package struct Reader {
  /// The items of one body, as the source wrote them.
  package struct Selection {
    package internal(set) var elements: [JSON] = []
    /// Lines of the body that could not be read.
    package internal(set) var faults: [FetchError] = []
    var warnings: [String] = []
    /// By its index, the id of each element that is a whole body, in case it has no id of its own.
    var fallbackIDs: [Int: String] = [:]
    var formerReading: ((JSON) -> JSON)?

    /// How many items the source sent, good or bad.
    package var count: Int { elements.count + faults.count }

    /// Some of the elements. The faults and warnings go with the first slice.
    func slice(_ range: Range<Int>) -> Selection {
      var slice = range.lowerBound == 0 ? Selection(faults: faults, warnings: warnings) : Selection()
      slice.elements = Array(elements[range])
      slice.formerReading = formerReading
      if !fallbackIDs.isEmpty {
        for index in range { slice.fallbackIDs[index - range.lowerBound] = fallbackIDs[index] }
      }
      return slice
    }
  }

  package var mapping: ItemMapping
  package let settings: ReadingSettings
  let items: Expression?
  private let feed: String

  package init(_ options: ReadingOptions, in context: PollContext) {
    mapping = ItemMapping(options.item, in: context)
    settings = ReadingSettings(options, limits: context.limits)
    items = options.items
    feed = context.feed
  }

  /// Reads a body whole. `name` is a path or a URL.
  func document(_ bytes: [UInt8], contentType: String?, name: String?) throws(FetchError) -> Document {
    do {
      return try Document(bytes, contentType: contentType, name: name, settings: settings)
    } catch {
      throw FetchError(error)
    }
  }

  /// Applies `items` to a body, or to each member of an archive.
  /// - Parameter isFirstPage: on a first page it is an error if `items` finds nothing. On a later one the list has ended.
  package func select(from document: Document, isFirstPage: Bool = true) throws(FetchError) -> Selection {
    var selection = Selection(faults: document.faults.map(FetchError.init), warnings: document.warnings)
    for part in document.parts {
      let (elements, isWholeBody) = try elements(of: part, isFirstPage: isFirstPage)
      if isWholeBody {
        let mayHaveSiblings = settings.member?.contains(where: "*?[".contains) == true || document.parts.count > 1
        selection.fallbackIDs[selection.elements.count] = mayHaveSiblings ? part.path : feed
      }
      if selection.elements.isEmpty { selection.elements = elements } else { selection.elements += elements }
      selection.formerReading = part.variants.formerReading ?? selection.formerReading
      guard selection.elements.count <= settings.maxItems else { throw FetchError(settings.tooManyItems) }
    }
    return selection
  }

  /// - Parameter namesWholeBody: whether a body that is one item without an id is known by the feed's name.
  ///   The lines of a stream are not, since each is another item.
  package func page(of selection: Selection, namesWholeBody: Bool = true) -> Page {
    var page = Page(errors: selection.faults)
    page.warnings = selection.warnings
    page.items.reserveCapacity(selection.elements.count)
    for (index, element) in selection.elements.enumerated() {
      do {
        let fallbackID = namesWholeBody ? selection.fallbackIDs[index] : nil
        page.items.append(try mapping.item(element, fallbackID: fallbackID, former: selection.formerReading?(element)))
      } catch {
        page.errors.append(error)
      }
    }
    return page
  }

  private func elements(of part: Document.Part, isFirstPage: Bool) throws(FetchError) -> ([JSON], isWholeBody: Bool) {
    do {
      return try elements(in: part.value, isFirstPage: isFirstPage)
    } catch {
      if let filledIn = part.variants.withAbsentLists?(part.value),
        (try? elements(in: filledIn, isFirstPage: true))?.0.isEmpty == true
      {
        return ([], false)
      }
      throw part.path.map(error.placed) ?? error
    }
  }

  private func elements(in body: JSON, isFirstPage: Bool) throws(FetchError) -> ([JSON], isWholeBody: Bool) {
    let results: [JSON]
    do {
      results = try items?.all(body, in: mapping.scope) ?? [body]
    } catch {
      throw FetchError(.decoding, "items: \(error); the body is \(body.excerpt)")
    }
    guard results.count == 1, let result = results.first else { return (results, false) }
    if let elements = result.array { return (elements, false) }
    if result.isNull {
      guard isFirstPage else { return ([], false) }
      let cause = items.map { "items: '\($0.source)' found nothing in \(body.excerpt)" }
      throw FetchError(.decoding, cause ?? "the body is null")
    }
    let isWholeBody = items == nil || result == body
    // Lua and PHP do not tell an empty list from an empty mapping, so services written in them send `{}` for one.
    return (!isWholeBody && result.object?.isEmpty == true ? [] : results, isWholeBody)
  }
}

extension FetchError {
  /// The same error, with the file or line that it is about in front. It keeps the id of its item.
  package func placed(at place: String) -> FetchError {
    var error = self
    error.message = "\(place): \(message)"
    return error
  }

  /// The message may quote names from the body, which can be of any length.
  package init(_ error: FormatError) {
    let message = error.description
    self.init(error.isLimit ? .limit : .decoding, message.utf8.count > 1000 ? message.shortened(to: 1000) : message)
  }
}
