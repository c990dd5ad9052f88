import PluginKit

/// The option `verify` of the `webhook` source.
struct VerifyOptions: PluginOptions {
  @Secret("A token that each request carries.") var token: String?
  @Option("The header that holds `token`. By default, `Authorization: Bearer`.") var header: String?
  @Option("A signature of the body, as GitHub and Shopify send it.") var hmac: HMACOptions?
  @Secret("The signing secret of a Stripe endpoint.") var stripe: String?
  @Secret("The signing secret of a Slack app.") var slack: String?

  struct HMACOptions: PluginOptions {
    @Secret("The key that the sender signs with.") var secret: String
    @Option("The header that holds the signature.") var header: String
    @Option("The hash.") var algorithm = Algorithm.sha256
    @Option("What stands before the signature, such as `sha256=`.") var prefix: String?
    @Option("How the signature is written.") var encoding = Encoding.hex
  }

  enum Algorithm: String, OptionChoice {
    case sha1, sha256, sha512
  }

  enum Encoding: String, OptionChoice {
    case hex, base64
  }

  func validate() throws(OptionError) {
    let secrets = ["token": token, "hmac.secret": hmac?.secret, "stripe": stripe, "slack": slack].compactMapValues {
      $0
    }
    guard secrets.count == 1, let (name, secret) = secrets.first else {
      throw OptionError("give one of token, hmac, stripe and slack")
    }
    guard !secret.isEmpty else { throw OptionError("it is empty, so anyone could send", option: name) }
    guard header == nil || token != nil else { throw OptionError("it goes with token", option: "header") }
    for (name, value) in [("header", header), ("hmac.header", hmac?.header)] where value?.isHTTPToken == false {
      throw OptionError("expected the name of a header, such as X-Signature", option: name)
    }
  }
}
