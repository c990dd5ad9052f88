import Glibc
import PluginKit

/// What the environment says about proxies, certificates and temporary files.
///
/// libcurl would read the proxy variables itself, but the address guard must know whether it talks to a proxy.
package struct NetworkSettings: Sendable {
  /// A bundle of authorities in place of the system's.
  let authorities: String?
  /// Where large replies wait.
  let temporaryFolder: String?
  private let httpProxy: String?
  private let httpsProxy: String?
  private let directNames: [String]
  private let directNetworks: [IPAddress.Network]

  package init(environment: (String) -> String? = { getenv($0).map { String(cString: $0) } }) {
    func first(_ names: String...) -> String? { names.compactMap(environment).first { !$0.isEmpty } }
    authorities = first("CURL_CA_BUNDLE", "SSL_CERT_FILE")
    temporaryFolder = first("TMPDIR")
    httpProxy = first("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY")
    httpsProxy = first("https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY")
    let direct = (first("no_proxy", "NO_PROXY") ?? "").lowercased().split { $0 == "," || $0 == " " }
    directNames = direct.map { $0 == "*" ? "*" : String($0.drop { $0 == "*" || $0 == "." }) }
    directNetworks = direct.compactMap { IPAddress.Network($0.filter { $0 != "[" && $0 != "]" }) }
  }

  /// Nil for a direct connection.
  func proxy(for exchange: Exchange) -> String? {
    if let own = exchange.proxy { return own.isEmpty ? nil : own }
    guard let proxy = exchange.url.hasPrefix("https:") ? httpsProxy : httpProxy else { return nil }
    guard let target = WebAddress(exchange.url) else { return proxy }
    let host = target.host
    if directNames.contains(where: { [host, "*", target.authority].contains($0) || host.hasSuffix("." + $0) }) {
      return nil
    }
    return IPAddress(host).map { address in directNetworks.contains { $0.contains(address) } } == true ? nil : proxy
  }
}
