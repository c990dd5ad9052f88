import Auth
import Expressions
import PluginKit
import Reading

/// Any web API, described by its options.
package struct HTTP: SourcePlugin {
  package static let name = "http"
  package static let summary = "Any web API that answers in JSON, NDJSON, XML, CSV or text"

  package struct Options: PluginOptions {
    @Option("The address.", as: OptionType(.perPage(.url))) var url: PerPage<String>
    @Option(
      "By default GET, or POST where there is a `body` or `form`.",
      as: .choice(["GET", "POST", "PUT", "PATCH", "DELETE", "QUERY", "REPORT", "PROPFIND"]))
    var method: String?
    @Option(RequestTemplate.queryHelp) var query: PerPage<RepeatableParameters>?
    @Option("Request headers.") var headers: PerPage<Parameters>?
    @Option("The request's body. Text goes as it is, anything else as JSON.") var body: PerPage<JSON>?
    @Option("A body of form fields. A list repeats its name.") var form: PerPage<RepeatableParameters>?
    @OptionGroup var access: AccessOptions
    @Option("How to find the next page: `link` follows the `Link` header.") var paginate: Paging?
    @Option("The most pages in one poll.", as: .range(1...Int.max)) var maxPages = 100
    @Option("Where the last complete poll ended, which templates read as `$cursor`.") var cursor: CursorOptions?
    @Option("An expression over the body. Text from it fails the poll, whatever the status.") var error: Expression?
    @Option("Walks through time in steps, which templates read as `$slice.from` and `$slice.to`.") var slices: Slices?
    @OptionGroup var reading: ReadingOptions

    package init() {}

    package func validate() throws(OptionError) {
      if body != nil && form != nil { throw OptionError("give body or form, not both", option: "form") }
      if let paginate, paginate.needsPageVariable, !requestUses("page") {
        throw OptionError(
          "every page would be the same request; add param: NAME, or use {{ $page }} in the request", option: "paginate"
        )
      }
      if slices != nil && cursor != nil {
        throw OptionError("give cursor or slices, not both: each says where a poll starts", option: "slices")
      }
      if slices != nil && !requestUses("slice") {
        throw OptionError(
          "every slice would be the same request; use {{ $slice.from }} and {{ $slice.to }} in it", option: "slices")
      }
      if slices == nil && requestUses("slice") { throw OptionError("$slice needs the option slices") }
    }

    private func requestUses(_ variable: String) -> Bool {
      [url.input, query?.input, headers?.input, body?.input, form?.input]
        .contains { $0?.setting.uses(variable: variable) == true }
    }

    /// Whether an unchanged body means unchanged items. It does not if an expression reads the time or the headers.
    var isDecidedByBody: Bool {
      let own = [error, cursor?.value, cursor?.next, paginate?.expression, paginate?.until]
      let expressions = reading.expressions + own.compactMap { $0 }
      return !expressions.contains { $0.usesNow || $0.uses(variable: "headers") || $0.uses(variable: "lastSuccess") }
    }
  }

  private let settings: HTTPSettings

  package init(options: Options) { settings = HTTPSettings(options) }

  package var behavior: SourceBehavior {
    var behavior = SourceBehavior(isIncremental: settings.isIncremental)
    // No later poll reads a slice again, so a version that was dropped as a duplicate would be lost.
    behavior.repeatsIDs = settings.slices != nil
    return behavior
  }

  package func publisher(in context: PollContext) -> some Publisher<Page, FetchError> {
    PagePublisher(client: context.http) { [settings] () -> any PageScript in
      guard let slices = settings.slices else { return HTTPPoll(settings, in: context) }
      return SlicedPoll(slices, settings: settings, in: context)
    }
  }
}
