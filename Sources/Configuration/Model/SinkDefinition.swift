import Expressions
import Hashing

/// An entry of `sinks`.
package struct SinkDefinition: Sendable {
  package enum Kind: Sendable {
    case stdout(Layout)
    /// `path` may hold `%Y %m %d %H`; a `%` of the folder that it is relative to has been doubled.
    case file(path: String, Layout, rotate: Rotation?)
    /// A path too long for a socket when absolute may still fit when relative to the working folder.
    case socket(path: String, mode: UInt32)
    /// A mapping of `WebhookOptions`, whose templates read the record.
    case webhook(Setting, timeout: Duration)
    /// A mapping of `command` (a list of texts) and `env`, whose templates read the record.
    case exec(Setting, folder: String, timeout: Duration)
    case web(host: String, port: Int, token: String?)
  }

  package enum Layout: Sendable {
    /// `text` on a terminal, else `ndjson`.
    case automatic
    case ndjson
    /// Field paths such as `data.price`; nil for the usual ones.
    case csv(columns: [String]?)
    case text(Template?)
  }

  package struct Rotation: Equatable, Sendable {
    package var size: Int?
    /// How many rotated or dated files stay; nil keeps all.
    package var keep: Int?

    package init(size: Int?, keep: Int?) { (self.size, self.keep) = (size, keep) }
  }

  package var name: String
  package var kind: Kind
  /// The names that it reads, with globs and the default worked out.
  package var from: [String]
  /// Of `kind` and its options. A reload keeps a sink open if this is the same, even if `from` is not.
  package var fingerprint = Digest(of: "")

  package init(name: String, kind: Kind, from: [String]) { (self.name, self.kind, self.from) = (name, kind, from) }

  /// A reader that only makes the engine journal these names, for a command that reads the journal itself.
  package init(name: String, from: [String]) { self.init(name: name, kind: .stdout(.automatic), from: from) }
}

package struct WebhookOptions: PluginOptions {
  @Option("Where each record is sent. It is treated as a secret.", as: .url) package var url: String
  @Option("The request's method.") package var method = "POST"
  @Option("Headers of the request.") package var headers: Parameters = [:]
  @Option("`bearer`, `basic` or `oauth2`.") package var auth: AuthOptions?
  @Option("Text goes as it is, and a mapping as JSON. By default, the record.") package var body: JSON?

  package init() {}
}
