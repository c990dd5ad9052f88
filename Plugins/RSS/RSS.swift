import Auth
import Formats
import PluginKit
import Reading

/// The entries of a news feed.
package struct RSS: SourcePlugin {
  package static let name = "rss"
  package static let summary = "The entries of an RSS, Atom or JSON feed"
  package static let every = Duration.seconds(30 * 60)

  package struct Options: PluginOptions {
    @Option("The feed's address.", as: .url) var url: String
    @Option("Request headers.") var headers: Parameters?
    @OptionGroup var access: AccessOptions
    @Option("Fields to replace, each an expression over the record. `.raw` is the entry as the feed has it.")
    var fields: FieldOptions?
    @Option(Charset.help) var charset: Charset?

    package init() {}
  }

  private static let accepted =
    "application/atom+xml, application/rss+xml, application/feed+json, application/xml;q=0.9, */*;q=0.8"

  private let options: Options

  package init(options: Options) { self.options = options }

  package func publisher(in context: PollContext) -> some Publisher<Page, FetchError> {
    var request = HTTPRequest(options.url, headers: options.headers ?? [:])
    ServiceAccess(options.access).apply(to: &request, in: context) { $0.value() }
    request.headers.setUnlessGiven("Accept", Self.accepted)
    request.isConditional = options.fields?.expressions.contains(where: \.usesNow) != true
    return context.http.page(request) { reply throws(FetchError) in
      guard reply.isSuccess else { throw FetchError(reply) }
      let feed: Feed
      do throws(FormatError) {
        feed = try Feed(
          reply, keepsRaw: context.wantsRaw || options.fields != nil, charset: options.charset?.name,
          maxSize: context.limits.bodySize)
      } catch {
        throw FetchError(error)
      }
      return options.fields == nil ? feed.page : revised(feed.page, from: reply, in: context)
    }
  }

  private func revised(_ page: Page, from reply: HTTPReply, in context: PollContext) -> Page {
    var mapping = ItemMapping(fields: options.fields, kind: Entry.kind, in: context)
    mapping.base = WebAddress.base(reply.url)
    var revised = Page(errors: page.errors)
    for item in page.items {
      do { revised.items.append(try mapping.revised(item)) } catch { revised.errors.append(error) }
    }
    return revised
  }
}
