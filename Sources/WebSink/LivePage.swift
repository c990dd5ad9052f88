import CWebPage
import HTTPServer
import Hashing
import Platform

/// The page as one reply, put together from the files in `Sources/C/CWebPage/page`.
/// It holds no data. Its script fetches that, and shows it only as text.
enum LivePage {
  private static let template = Bytes(String(cString: web_page_html).utf8)
    .replacing("{{style}}", by: String(cString: web_page_style))
    .replacing("{{script}}", by: String(cString: web_page_script))

  static var reply: WebReply {
    let nonce = Digest(high: .random(in: 0 ... .max), low: .random(in: 0 ... .max)).hex
    let policy = [
      "default-src 'none'", "script-src 'nonce-\(nonce)'", "style-src 'nonce-\(nonce)'", "connect-src 'self'",
      "img-src https: http: data:", "base-uri 'none'", "form-action 'none'", "frame-ancestors 'none'",
      "require-trusted-types-for 'script'",
    ]
    return WebReply(
      contentType: "text/html; charset=utf-8", headers: ["Content-Security-Policy": policy.joined(separator: "; ")],
      body: .whole(template.replacing("{{nonce}}", by: nonce)))
  }
}
