import Platform
import PluginKit

/// One exchange in a `.http` file, which `docs/replay.md` describes.
struct Recording: Sendable {
  var request: SavedRequest
  var result: Result<HTTPReply, FetchError>

  /// The whole of a file that holds this exchange alone.
  var written: Bytes {
    var lines = [request.line]
    lines += request.body?.split(separator: "\n").map { "> \($0)" } ?? []
    switch result {
    case .failure(let error):
      return Bytes((lines + ["", "error \(error.kind.rawValue) \(error.message.printableLine)", ""]).joinedLines)
    case .success(let reply):
      lines += ["", "HTTP \(reply.status)"] + reply.headers.entries.map { "\($0): \($1)" }
      if Lines(reply.body).contains(where: Self.isSeparator) { lines.append("content-length: \(reply.body.count)") }
      return (lines + ["", ""]).joinedLines + reply.body
    }
  }

  /// The exchanges in a file.
  static func read(_ bytes: Bytes, from path: String) throws(FetchError) -> [Recording] {
    var lines = Lines(bytes)
    if bytes.starts(with: [0xEF, 0xBB, 0xBF]) { lines.rest.removeFirst(3) }
    var recordings: [Recording] = []
    do throws(SyntaxError) {
      while let line = lines.nextStatement() { recordings.append(try Recording(requestLine: line, then: &lines)) }
    } catch {
      let number = bytes[..<lines.lastStart].count { $0 == 0x0A } + 1
      throw FetchError(.plugin, "\(path):\(number): expected \(error.expected)")
    }
    return recordings
  }

  fileprivate static func isSeparator(_ line: ArraySlice<UInt8>) -> Bool {
    line.elementsEqual("###".utf8)
  }
}

extension Recording {
  fileprivate struct SyntaxError: Error {
    let expected: String
  }

  fileprivate init(requestLine: String, then lines: inout Lines) throws(SyntaxError) {
    let words = requestLine.split(separator: " ", maxSplits: 1)
    guard words.count == 2, words[0].allSatisfy(\.isLetter), words[1].hasPrefix("http") || words[1].hasPrefix("*")
    else {
      throw SyntaxError(expected: "a request, such as `GET https://example.com/items`")
    }
    request = SavedRequest(method: String(words[0]), url: String(words[1]))
    var statement = lines.nextStatement()
    var body: [Substring] = []
    while let line = statement, line.utf8.first == UInt8(ascii: ">") {
      body.append(line.dropFirst(line.hasPrefix("> ") ? 2 : 1))
      statement = lines.nextStatement()
    }
    if !body.isEmpty { request.body = body.joined(separator: "\n") }

    let outcome = (statement ?? "").split(separator: " ", maxSplits: 2).map(String.init)
    if outcome.count > 1, outcome[0] == "error", let kind = FetchError.Kind(rawValue: outcome[1]) {
      result = .failure(FetchError(kind, outcome.count > 2 ? outcome[2] : "a recorded failure"))
    } else if outcome.count > 1, outcome[0].hasPrefix("HTTP"), let status = Int(outcome[1]),
      (200...599).contains(status)
    {
      result = .success(try Self.reply(status: status, from: &lines))
    } else {
      throw SyntaxError(expected: "a status, such as `HTTP 200`, or a failure, such as `error timeout`")
    }
  }

  private static func reply(status: Int, from lines: inout Lines) throws(SyntaxError) -> HTTPReply {
    var reply = HTTPReply(status: status, url: "")
    while let line = lines.next(), !line.allSatisfy({ $0 <= 0x20 }) {
      if isSeparator(line) { return reply }
      guard let colon = line.firstIndex(of: UInt8(ascii: ":")), line[..<colon].allSatisfy({ $0 > 0x22 && $0 < 0x7B })
      else { throw SyntaxError(expected: "a header, or an empty line before the body") }
      let name = Bytes(line[..<colon]).text.lowercased()
      let value = Bytes(line[(colon + 1)...].drop { $0 == 0x20 }).text
      reply.headers[name] = reply.headers[name].map { "\($0), \(value)" } ?? value
    }
    var body = lines.rest
    if let length = reply.headers["content-length"] {
      guard let count = Int(length), (0...body.count).contains(count) else {
        throw SyntaxError(expected: "a body of \(length) bytes; remove `content-length` to take it as it is")
      }
      body = body.prefix(count)
      lines.rest.removeFirst(count)
    } else if lines.skipPastSeparator() {
      body = body[..<lines.lastStart]
      while body.last == 0x0A || body.last == 0x0D { body.removeLast() }
    }
    reply.body = Bytes(body)
    return reply
  }
}

/// Lines without their endings.
private struct Lines: Sequence, IteratorProtocol {
  var rest: ArraySlice<UInt8>
  /// Where the line that was read last begins.
  private(set) var lastStart = 0

  init(_ bytes: Bytes) { rest = bytes[...] }

  mutating func next() -> ArraySlice<UInt8>? {
    guard !rest.isEmpty else { return nil }
    let line = rest.prefix { $0 != 0x0A }
    lastStart = line.startIndex
    rest = rest[line.endIndex...].dropFirst()
    return line.last == 0x0D ? line.dropLast() : line
  }

  /// The next line that is neither blank nor a comment.
  mutating func nextStatement() -> String? {
    while let line = next() {
      if line.first != UInt8(ascii: "#"), line.contains(where: { $0 > 0x20 }) { return Bytes(line).text }
    }
    return nil
  }

  /// False if the file ends first.
  mutating func skipPastSeparator() -> Bool {
    while let line = next() {
      if Recording.isSeparator(line) { return true }
    }
    return false
  }
}

extension [String] {
  fileprivate var joinedLines: Bytes { Bytes(joined(separator: "\n").utf8) }
}
