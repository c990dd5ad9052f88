import Hashing
import Platform
import PluginKit

/// One mail, and its bytes by RFC 5322 and MIME.
///
/// Any text is either plain words or is encoded in base64, so none can add a header or end the mail.
struct Mail {
  let sender: MailAddress
  let recipients: [MailAddress]
  let subject: String
  /// Letters and digits that are the same at each try.
  let id: String
  let date: Instant
  let text: String
  let html: String?

  private static let longestSubject = 4000
  /// So many bytes make an encoded word that fits on a line with a header's name.
  private static let bytesInWord = 39
  private static let lineLength = 76

  var bytes: Bytes {
    let subject = subject.utf8.count > Self.longestSubject ? subject.shortened(to: Self.longestSubject) : subject
    var lines = [
      "Date: " + Self.spelling(of: date),
      "From: " + Self.spelling(of: sender),
      "To: " + recipients.map { Self.spelling(of: $0) }.joined(separator: ",\r\n "),
      "Subject: " + Self.headerText(subject),
      "Message-ID: <\(id)@\(sender.domain)>",
      // This keeps automatic replies away.
      "Auto-Submitted: auto-generated",
      "MIME-Version: 1.0",
    ]
    if let html {
      let boundary = "=_" + id
      lines += ["Content-Type: multipart/alternative;", " boundary=\"\(boundary)\"", "", "--" + boundary]
      lines += Self.part(text, type: "plain")
      lines.append("--" + boundary)
      lines += Self.part(html, type: "html")
      lines.append("--\(boundary)--")
    } else {
      lines += Self.part(text, type: "plain")
    }
    return Bytes((lines.joined(separator: "\r\n") + "\r\n").utf8)
  }

  private static func part(_ content: String, type: String) -> [String] {
    let withLineFeeds = Bytes(content.utf8).replacing("\r\n", by: "\n").replacing("\r", by: "\n")
    let digits = BaseEncoding.base64.encode(withLineFeeds.replacing("\n", by: "\r\n"))
    let lines = stride(from: 0, to: digits.count, by: lineLength).map { Bytes(digits[$0...].prefix(lineLength)).text }
    return ["Content-Type: text/\(type); charset=utf-8", "Content-Transfer-Encoding: base64", ""] + lines
  }

  /// The text on one line: as it is if it is short and plain, and else as the encoded words of RFC 2047.
  private static func headerText(_ text: String) -> String {
    let line = text.printableLine.withoutOuterSpace
    if line.utf8.count <= 900, line.utf8.allSatisfy({ $0 < 0x7F }), !line.holds("=?") { return line }
    var words = [Bytes()]
    for scalar in line.unicodeScalars {
      if words[words.count - 1].count + scalar.utf8.count > bytesInWord { words.append([]) }
      words[words.count - 1] += scalar.utf8
    }
    return words.map { "=?utf-8?B?\($0.base64)?=" }.joined(separator: "\r\n ")
  }

  private static func spelling(of address: MailAddress) -> String {
    guard let name = address.name.map({ headerText($0.filter { $0 != "\\" }) }) else { return address.address }
    return (name.hasPrefix("=?") ? name : "\"\(name)\"") + " <\(address.address)>"
  }

  private static func spelling(of date: Instant) -> String {
    let time = CivilTime(unixSeconds: date.unixSeconds)
    let weekday = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"][time.weekday]
    let month = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"][time.month - 1]
    let clock = [time.hour, time.minute, time.second].map { $0 < 10 ? "0\($0)" : "\($0)" }.joined(separator: ":")
    return "\(weekday), \(time.day) \(month) \(time.year) \(clock) +0000"
  }
}
