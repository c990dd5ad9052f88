import HTML
import Platform
import PluginKit

/// The option `login.page`: a page with the login's form, which is fetched for its cookies and its CSRF token.
struct LoginPage: PluginOptions {
  /// The gate parses the page on the engine's thread, which a larger one would hold up.
  private static let largestPage = 4 << 20

  @Option("The page's address. By default, the login's own.") var url: LoginURL?
  @Option("A CSS selector for the inputs whose names and values go with `form`.") var fields = "input[type=hidden]"

  func validate() throws(OptionError) {
    do { _ = try CSSSelector(fields) } catch { throw OptionError(error.description, option: "fields") }
  }

  /// The names and values of the inputs that `fields` selects. Of several with one name, the first counts.
  func inputs(in reply: HTTPReply) throws(FetchError) -> Parameters {
    guard reply.content.count <= Self.largestPage else { throw FetchError(.limit, "the login's page is over 4 MB") }
    var inputs = Parameters()
    var names: Set<String> = []
    do throws(HTMLError) {
      let document = try HTMLDocument.parse(Bytes(reply.body.text.utf8), maxDepth: reply.maxDepth)
      let search = HTMLSearch(document)
      for input in try search.elements(matching: CSSSelector(fields)) {
        guard let name = document.attribute("name", of: input), !name.isEmpty, names.insert(name).inserted else {
          continue
        }
        inputs.entries.append((name, document.attribute("value", of: input) ?? ""))
      }
    } catch {
      throw FetchError(error.isLimit ? .limit : .decoding, "the login's page: \(error)")
    }
    guard !inputs.entries.isEmpty || !$fields else {
      throw FetchError(.auth, "auth.login.page.fields: \(fields.quoted) matches no named input on the login's page")
    }
    return inputs
  }
}
