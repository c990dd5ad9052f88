import PluginKit

/// The option `login.page`: a page with the login's form, which is fetched for its cookies and its CSRF token.
struct LoginPage: PluginOptions {
  @Option("The page's address. By default, the login's own.") var url: LoginURL?

  func inputs(in reply: HTTPReply) throws(FetchError) -> Parameters { [:] }
}
