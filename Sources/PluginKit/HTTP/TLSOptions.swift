/// The option `tls`.
package struct TLSOptions: PluginOptions {
  package static let help = "The authorities to trust, and a client certificate."

  @Option("A PEM file of the authorities to trust.", as: .path) var ca: String?
  @Option("A PEM file with the client's certificate.", as: .path) var cert: String?
  @Option("A PEM file with the client's key.", as: .path) var key: String?

  package init() {}

  package var files: TLSFiles { TLSFiles(ca: ca, cert: cert, key: key) }
}
