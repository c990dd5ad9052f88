import Expressions
import PluginKit

/// The options that say how to reach a service and how to take its replies, shared by `http`, `html` and `rss`.
package struct AccessOptions: PluginOptions {
  @Option("How to sign in.") var auth: AuthOption?
  @Option(TLSOptions.help) var tls: TLSOptions?
  @Option("A proxy's URL. By default, that of the usual proxy variables.") var proxy: String?
  @Option(ReplyRules.help) var rules: ReplyRules?

  package init() {}
}

/// `AccessOptions` as plain values, which are quicker to read for each request.
package struct ServiceAccess: Sendable {
  private let authenticator: (any Authenticator)?
  private let tls: TLSFiles
  private let proxy: String?
  private let rules: ReplyRules?

  package init(_ options: AccessOptions) {
    authenticator = options.auth?.authenticator
    tls = options.tls?.files ?? TLSFiles()
    proxy = options.proxy
    rules = options.rules
  }

  /// - Parameter body: gives a reply's body as the rules read it.
  package func apply(
    to request: inout HTTPRequest, in context: PollContext, body: @escaping @Sendable (HTTPReply) -> JSON
  ) {
    request.authenticator = authenticator
    request.tls = tls
    request.proxy = proxy
    request.rules = rules?.judge(in: context.scope, on: context.scheduler, body: body)
  }
}
