import Platform
import PluginKit

/// Reads the reply to a request for another protocol: a 101, or an ordinary reply that refuses or redirects.
struct UpgradeReply {
  /// Only the start of a refusal is read, which is enough for an error's message.
  private static let longestBody = 64 << 10

  private let url: String
  private var lines = LineSplitter(keepsBlankLines: true)
  private var head: ReplyBuffer
  private var status: Int?
  private var body = Bytes()

  init(to exchange: Exchange) {
    url = exchange.url
    head = ReplyBuffer(maxSize: exchange.maxSize)
  }

  /// Takes the next bytes, or none at the end of the connection.
  /// - Returns: the reply, once it is complete. The body of a 101 is the start of the other protocol.
  mutating func add(_ bytes: Bytes) throws(FetchError) -> HTTPReply? {
    var rest = bytes[...]
    while !head.hasWholeHead, !rest.isEmpty {
      let end = rest.firstIndex(of: .newline).map { $0 + 1 } ?? rest.endIndex
      for line in lines.lines(adding: Bytes(rest[..<end]), limit: ReplyBuffer.mostHeaderBytes) { try add(line) }
      guard lines.unfinishedLength != nil else { throw ReplyBuffer.tooManyHeaders }
      rest = rest[end...]
    }
    guard head.hasWholeHead, let status else {
      if bytes.isEmpty { throw FetchError(.network, "the reply was cut off in its headers") }
      return nil
    }
    body += rest
    guard status != 101 else { return HTTPReply(status: status, headers: head.headers, body: body, url: url) }
    // A body of unknown length is not waited for.
    let length = min(max(head.headers["content-length"].flatMap { Int($0) } ?? 0, 0), Self.longestBody)
    guard body.count >= length || bytes.isEmpty else { return nil }
    return HTTPReply(status: status, headers: head.headers, body: Bytes(body.prefix(length)), url: url)
  }

  private mutating func add(_ line: LineSplitter.Line) throws(FetchError) {
    guard let bytes = line.bytes else { throw ReplyBuffer.tooManyHeaders }
    if status == nil {
      let words = bytes.split(separator: 0x20, maxSplits: 2)
      guard bytes.starts(with: "HTTP/".utf8), words.count > 1, let number = UInt16(Bytes(words[1]).text) else {
        throw FetchError(.network, "the reply is not HTTP")
      }
      status = Int(number)
    }
    try bytes.withUnsafeBytes { line in Result { () throws(FetchError) in try head.add(headerLine: line) } }.get()
  }
}
