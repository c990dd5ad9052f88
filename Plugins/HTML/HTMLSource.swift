import HTTPPlugin
import Platform
import PluginKit
import Reading

/// The items of a web page, chosen by CSS selectors.
package struct HTMLSource: SourcePlugin {
  package static let name = "html"
  package static let summary = "A web page, or the items on it that CSS selectors choose"
  package static let every = Duration.seconds(3600)

  package struct Options: PluginOptions {
    @OptionGroup var pages: LinkedPages.Options
    @Option("A CSS selector. Each match is an item. Without it, the page is one item.") var items: SelectorOption?
    @Option("For each field of the record, a selector within the item, then perhaps `@NAME` for an attribute.")
    var fields: FieldQueries?
    @Option("Selectors of what is taken out of the page first.") var ignore: [SelectorOption] = []
    @Option("Where the next page's address is, such as `a[rel=next] @href`.") var next: QueryOption?
    @Option("A selector that shows that the list is rightly empty. Without it, a page with no items is an error.")
    var empty: SelectorOption?
    @Option("The records' `kind`.") var kind = "item"
    @Option(Charset.help) var charset: Charset?

    package init() {}

    package func validate() throws(OptionError) {
      if empty != nil, items == nil { throw OptionError("it goes with items", option: "empty") }
      if next != nil, next?.query.selector == nil { throw OptionError("it needs a selector before @", option: "next") }
    }
  }

  private let pages: LinkedPages
  private let settings: PageSettings

  package init(options: Options) {
    pages = LinkedPages(options.pages)
    settings = PageSettings(options)
  }

  package func publisher(in context: PollContext) -> some Publisher<Page, FetchError> {
    pages.publisher(in: context, accept: "text/html, application/xhtml+xml, */*;q=0.8") { [settings] reply in
      .string(settings.utf8(of: reply).text)
    } read: { [settings] reply, isFirst throws(FetchError) in
      try PageReading(reply, settings: settings, context: context).read(isFirst: isFirst)
    }
  }
}
