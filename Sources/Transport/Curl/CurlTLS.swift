import CCurl
import PluginKit

extension TLSFiles {
  /// Tells a libcurl handle whom to trust, and which certificate to show.
  package func apply(to handle: UnsafeMutableRawPointer, settings: NetworkSettings) {
    let authorities = ca ?? settings.authorities
    if let authorities { curl_set_text(handle, CURLOPT_CAINFO, authorities) }
    // libcurl keeps one parsed bundle for all connections, but only while no folder of certificates is set.
    if authorities != nil || curl_get_text(handle, CURLINFO_CAINFO) != nil {
      curl_set_text(handle, CURLOPT_CAPATH, nil)
    }
    if ca != nil { curl_set_number(handle, CURLOPT_CA_CACHE_TIMEOUT, 0) }
    if let cert { curl_set_text(handle, CURLOPT_SSLCERT, cert) }
    if let key { curl_set_text(handle, CURLOPT_SSLKEY, key) }
    // With a pass phrase set, OpenSSL never asks for one on the terminal.
    if cert != nil { curl_set_text(handle, CURLOPT_KEYPASSWD, "") }
  }
}
