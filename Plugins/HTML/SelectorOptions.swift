import HTML
import PluginKit

/// An option that is a CSS selector.
struct SelectorOption: OptionValue {
  let source: String
  let selector: CSSSelector

  static var optionType: OptionType { String.optionType }

  static func read(_ input: OptionInput) throws(OptionError) -> SelectorOption? {
    guard let source = try String.read(input) else { return nil }
    do { return SelectorOption(source: source, selector: try CSSSelector(source)) } catch {
      throw OptionError(error.description)
    }
  }
}

/// An option that is a CSS selector, an `@NAME`, or both.
struct QueryOption: OptionValue {
  let query: CSSQuery

  static var optionType: OptionType { String.optionType }

  static func read(_ input: OptionInput) throws(OptionError) -> QueryOption? {
    guard let source = try String.read(input) else { return nil }
    do { return QueryOption(query: try CSSQuery(source, isWithinElement: true)) } catch {
      let isExpression = source.hasPrefix(".") && source.holds(" | ")
      throw OptionError(error.description + (isExpression ? "; to work on a field with jq, use a stream's map" : ""))
    }
  }
}

/// The option `fields.data`.
struct NamedQueries: OptionValue {
  let entries: [(name: String, query: CSSQuery)]

  static var optionType: OptionType { OptionType(.dictionary(.text)) }

  static func read(_ input: OptionInput) throws(OptionError) -> NamedQueries? {
    guard let members = try input.json().object else { return nil }
    var entries: [(name: String, query: CSSQuery)] = []
    for (name, value) in members {
      do throws(OptionError) {
        // In YAML an unquoted `#price` is a comment, which leaves the entry without a value.
        guard let option = try QueryOption.read(input.with(.value(value))) else {
          throw OptionError("it needs a selector; put one that begins with # in quotes")
        }
        entries.append((name, option.query))
      } catch {
        throw OptionError(error.message, option: name)
      }
    }
    return NamedQueries(entries: entries)
  }
}

/// The option `fields`.
struct FieldQueries: PluginOptions {
  @Option("What tells the item from others. Without one: the `url`, else a hash of the item.") var id: QueryOption?
  @Option("The title.") var title: QueryOption?
  @Option("The item's address, such as `h2 a @href`.") var url: QueryOption?
  @Option("A short text.") var summary: QueryOption?
  @Option("Who made it.") var author: QueryOption?
  @Option("A picture's address, such as `img @src`.") var image: QueryOption?
  @Option("A date in any usual spelling, such as `time @datetime`.") var publishedAt: QueryOption?
  @Option("The tags: every match is one.") var tags: QueryOption?
  @Option("A selector for each key of `data`. By default, `data.text` is the item's text.") var data: NamedQueries?
}
