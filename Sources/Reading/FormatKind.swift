import Formats
import Platform
import PluginKit

/// The declaration of a format. Each lives in its own folder, and is listed in `Format.allCases`.
///
/// The option `format`, the format's own options, and the finding of a body's format all follow from it.
package protocol FormatKind: Sendable {
  /// Options that `http`, `file` and `exec` take for this format. `Body.options(of:)` gives their values.
  associatedtype Options: PluginOptions = NoFormatOptions

  /// What users write after `format:`.
  static var name: String { get }
  /// The subtypes of its media types, in lower case. Of a subtype such as `atom+xml`, the part after `+` counts.
  static var mediaSubtypes: [String] { get }
  /// The endings of its files, in lower case and without the dot.
  static var endings: [String] { get }
  /// For a format whose files are zips: a path that each of them holds. Such a zip is not unpacked as an archive.
  static var zipMarker: String? { get }

  /// Whether these options, which the user has set, say that the body is in this format.
  static func isChosen(by options: Options) -> Bool
  /// Whether the body is in this format even though its type or name may say otherwise.
  static func recognizes(_ body: Body) -> Recognition
  /// Whether the body looks like this format. It is asked only if the body is labelled as plain text or not at all.
  static func resembles(_ body: Body) -> Bool

  /// Reads the body. An error fails the whole poll, so that nothing is taken to be removed.
  static func read(_ body: Body) throws(FormatError) -> BodyContent
  /// Reads a large list without having all of its bytes in memory. It must give the same items as `read`.
  /// Return nil to have the body read whole.
  static func readInPieces(_ body: LargeBody) throws(FormatError) -> (any ItemReader)?
  /// The same for a list to which these keys lead, as for `items: .data.list`.
  static func readInPieces(_ body: LargeBody, listAt path: [String]) throws(FormatError) -> (any ItemReader)?

  /// For a source that gives one line at a time. Return nil if each line is a body of its own.
  static func lineParser(for settings: ReadingSettings) throws(OptionError) -> (any LineParser)?
}

extension FormatKind {
  package static var zipMarker: String? { nil }
  package static func isChosen(by options: Options) -> Bool { false }
  package static func recognizes(_ body: Body) -> Recognition { .no }
  package static func resembles(_ body: Body) -> Bool { false }
  package static func readInPieces(_ body: LargeBody) throws(FormatError) -> (any ItemReader)? { nil }
  package static func readInPieces(_ body: LargeBody, listAt path: [String]) throws(FormatError) -> (any ItemReader)? {
    nil
  }
  package static func lineParser(for settings: ReadingSettings) throws(OptionError) -> (any LineParser)? { nil }
}

package struct NoFormatOptions: PluginOptions {
  package init() {}
}

package enum Recognition {
  case no
  /// The body is in this format if it reads without an error. Otherwise the search goes on.
  case ifItReads
  case yes
}

/// What a format makes of a body.
package enum BodyContent {
  /// One value, which has been read whole.
  case value(JSON, ValueVariants = ValueVariants())
  /// A list whose items are read on demand, so that they need not all be in memory at once.
  case items(any ItemReader)
}

/// Reads the items of a list one after another.
package protocol ItemReader {
  /// Returns nil after the last item. A `failure` costs only that item, while a thrown error fails the poll.
  mutating func next() throws(FormatError) -> Result<JSON, FormatError>?
  /// What may have been misread, each with the option that settles it. It is complete after the last item.
  var warnings: [String] { get }
  /// About how much of the body has been read, which keeps a page of large items small.
  var bytesRead: Int { get }
}

extension ItemReader {
  package var warnings: [String] { [] }
}

/// Other forms of a body's value, which a format can offer.
package struct ValueVariants: Sendable {
  /// Fills in the empty lists that the format has no way to write. It is used if `items` finds nothing.
  var withAbsentLists: (@Sendable (JSON) -> JSON)?
  /// Turns any part of the value into what the first release read there. See `Item.formerReading`.
  var formerReading: (@Sendable (JSON) -> JSON)?

  package init() {}
}

/// Reads the lines of a stream in a format where one line depends on earlier ones.
package protocol LineParser {
  /// - Parameter number: the line's number, counted from 1. Blank lines are counted but not passed.
  mutating func read(line: Body, number: Int) throws(FormatError) -> BodyContent
}
