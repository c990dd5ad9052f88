import PluginKit

/// Where the broker is and how to sign in, for both the source and the sink.
struct BrokerOptions: PluginOptions {
  @Option("The broker: `mqtts://HOST:8883`, or `mqtt://HOST:1883` without TLS.") var url: ServerURL<Schemes>
  @Option("The user's name.") var user: String?
  @Secret("The user's password.") var password: String?
  @Option(TLSOptions.help) var tls: TLSOptions?

  enum Schemes: URLSchemes {
    static let plain = (name: "mqtt", port: 1883)
    static let secure = (name: "mqtts", port: 8883)
  }

  func validate() throws(OptionError) {
    if tls != nil, !url.isSecure { throw OptionError("it has no effect unless url is mqtts://", option: "tls") }
    if password != nil, user ?? url.user == nil { throw OptionError("MQTT needs a user with it", option: "password") }
  }
}
