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
    @Option("Query parameters. One that comes out null is left out.") var query: PerPage<Parameters>?
    @Option("Request headers.") var headers: PerPage<Parameters>?
    @Option("The request's body. Text goes as it is, anything else as JSON.") var body: PerPage<JSON>?
    @Option("A body of form fields.") var form: PerPage<Parameters>?
    @Option("How to sign in.") var auth: AuthOption?
    @Option("Certificates for HTTPS.") var tls: TLSOptions?
    @Option("A proxy's URL. By default, that of the usual proxy variables.") var proxy: String?
    @Option("How to find the next page: `link` follows the `Link` header.") var paginate: Paging?
    @Option("The most pages in one poll.", as: .range(1...Int.max)) var maxPages = 100
    @Option("Where the last complete poll ended, which templates read as `$cursor`.") var cursor: CursorOptions?
    @Option("An expression over the body. Text from it fails the poll, whatever the status.") var error: Expression?
    @OptionGroup var reading: ReadingOptions

    package init() {}

    package func validate() throws(OptionError) {
      if body != nil && form != nil { throw OptionError("give body or form, not both", option: "form") }
      if let paginate, paginate.needsPageVariable, !usesPage {
        throw OptionError(
          "every page would be the same request; add param: NAME, or use {{ $page }} in the request", option: "paginate"
        )
      }
    }

    private var usesPage: Bool {
      [url.input, query?.input, headers?.input, body?.input, form?.input]
        .contains { $0?.setting.uses(variable: "page") == true }
    }

    /// Whether an unchanged body means unchanged items. It does not if an expression reads the time or the headers.
    var isDecidedByBody: Bool {
      let expressions =
        reading.expressions + [error, cursor?.value, cursor?.next, paginate?.expression].compactMap { $0 }
      return !expressions.contains { $0.usesNow || $0.uses(variable: "headers") || $0.uses(variable: "lastSuccess") }
    }
  }

  struct TLSOptions: PluginOptions {
    @Option("A PEM file of the authorities to trust.", as: .path) var ca: String?
    @Option("A PEM file with the client's certificate.", as: .path) var cert: String?
    @Option("A PEM file with the client's key.", as: .path) var key: String?
  }

  private let settings: HTTPSettings

  package init(options: Options) { settings = HTTPSettings(options) }

  package var behavior: SourceBehavior { SourceBehavior(isIncremental: settings.cursor != nil) }

  package func publisher(in context: PollContext) -> some Publisher<Page, FetchError> {
    PagePublisher(client: context.http) { [settings] in HTTPPoll(settings, in: context) }
  }
}
