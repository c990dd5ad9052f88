import HTTPServer
import Hashing
import Platform
import Records

/// Decides who may use the web sink. Pages of other sites never may. If the sink has a token, a client must send it.
struct Access: Sendable {
  /// The host of `listen`.
  let host: String
  let token: String?

  func check(_ request: WebRequest) throws(WebRefusal) {
    // This stops DNS rebinding, where a site points its own name at this machine to pass as the same origin.
    guard token != nil || isOwnHost(request.headers["host"]) else {
      throw WebRefusal(403, "this Host is refused; give the sink a token to reach it by another name")
    }
    guard !Self.isFromAnotherSite(request) else {
      throw WebRefusal(403, "requests from another site's page are refused")
    }
    guard let token, request.path != "/healthz" else { return }
    let words = request.headers["authorization"]?.split(separator: " ", maxSplits: 1) ?? []
    let bearer = words.count == 2 && words[0].lowercased() == "bearer" ? String(words[1]) : nil
    guard let given = bearer ?? request.query["token"], Self.isSame(given, token) else {
      throw WebRefusal(401, "send the sink's token as `Authorization: Bearer TOKEN`, or as `?token=TOKEN`")
    }
  }

  /// Any port will do, since a tunnel may change it.
  private func isOwnHost(_ header: String?) -> Bool {
    guard let header, let address = WebAddress("http://\(header)"), address.userInfo == nil else {
      return header == nil
    }
    let parts = address.host.split(separator: ".")
    let isLoopback = parts.count == 4 && parts[0] == "127" && parts.allSatisfy { UInt8($0) != nil }
    return isLoopback || ["localhost", "::1", host.lowercased()].contains(address.host)
  }

  private static func isFromAnotherSite(_ request: WebRequest) -> Bool {
    let destination = request.headers["sec-fetch-dest"]
    // Following a link to the page is harmless.
    if request.method == "GET", request.path == "/", destination == "document" { return false }
    // The page loads no picture from the sink, so this is a record whose `image` points here.
    if destination == "image" { return true }
    // Prefer what the browser says, which is also right behind a proxy that rewrites `Host`.
    if let site = request.headers["sec-fetch-site"] { return site != "same-origin" && site != "none" }
    guard let origin = request.headers["origin"]?.lowercased() else { return false }
    let host = request.headers["host"]?.lowercased() ?? ""
    return origin != "http://\(host)" && origin != "https://\(host)"
  }

  /// Compares digests, so that the time taken reveals nothing about the token.
  private static func isSame(_ given: String, _ token: String) -> Bool {
    guard let given = Checksum.sha256.hex(of: Bytes(given.utf8)) else { return false }
    return given == Checksum.sha256.hex(of: Bytes(token.utf8))
  }
}
