import Expressions
import Formats
import PluginKit

/// The options that turn a body into items, shared by `http`, `file` and `exec`.
///
/// A feed's fingerprint depends on the order of its options, so add new ones after the old.
package struct ReadingOptions: PluginOptions {
  @Option("How the body is written. By default it is found from the type, the name and the content.")
  package var format: Format?
  @Option("An expression over the body. Each result is an item; a lone list is its elements. By default, the body.")
  package var items: Expression?
  @OptionGroup package var item: ItemOptions
  @Option(Charset.help) var charset: Charset?
  @Option("A glob for the files to read from a zip or tar. An archive of one file needs none.") var member: String?
  var formatOptions = FormatOptions()

  package init() {}

  package var expressions: [Expression] { [items].compactMap { $0 } + (item.fields?.expressions ?? []) }
}

/// The options that turn one JSON value into an item.
package struct ItemOptions: PluginOptions {
  @Option("For each field of the record, an expression over the item. One left out is the item's key of that name.")
  package var fields: FieldOptions?
  @Option("The records' `kind`.") package var kind = "item"

  package init() {}
}

/// The option `fields`.
package struct FieldOptions: PluginOptions {
  @Option("What tells the item from others. Without one: the `url`, else a hash of the item.") var id: Expression?
  @Option("The title.") var title: Expression?
  @Option("The item's address, which is made absolute.") var url: Expression?
  @Option("A short text.") var summary: Expression?
  @Option("Who made it.") var author: Expression?
  @Option("A picture's address, which is made absolute.") var image: Expression?
  @Option("A date in any usual spelling, or Unix seconds or milliseconds.") var publishedAt: Expression?
  @Option("A list of texts.") var tags: Expression?
  @Option("A mapping of all else. By default, the whole item.") var data: Expression?

  package init() {}

  package var expressions: [Expression] {
    [id, title, url, summary, author, image, publishedAt, tags, data].compactMap { $0 }
  }
}

/// The option `charset`: the name of a character set that the system can convert.
package struct Charset: OptionValue {
  package static let help = "The character set, such as `windows-1251`. It decides over all but a BOM."
  package static var optionType: OptionType { String.optionType }

  package let name: String

  package static func read(_ input: OptionInput) throws(OptionError) -> Charset? {
    guard let name = try String.read(input) else { return nil }
    guard CharacterSets.isKnown(name) else {
      throw OptionError("\(name.quoted) is not a known character set; `iconv --list` shows their names")
    }
    return Charset(name: name)
  }
}
