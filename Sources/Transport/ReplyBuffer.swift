import Platform
import PluginKit

/// Gathers a reply's headers and body as they arrive, within the limits. A large body goes to a temporary file.
struct ReplyBuffer {
  static let mostHeaderBytes = 256 << 10
  static let mostHeaderLines = 500
  private static let usualHeaderCount = 12
  static let tooManyHeaders = FetchError(.limit, "the reply's headers are too large")

  private(set) var headers = Parameters()
  /// Whether the empty line after the headers has come. libcurl reports no error if the reply ends before it.
  private(set) var hasWholeHead = false
  private var body: BodyCollector
  private let maxSize: Int
  private var headerBytes = 0
  private var headerLines = 0
  private var lastHeader: Int?

  init(maxSize: Int, temporaryFolder: String? = nil) {
    self.maxSize = maxSize
    body = BodyCollector(in: temporaryFolder)
  }

  var tooLarge: FetchError { FetchError(.limit, "the reply is larger than the limit of \(maxSize) bytes") }

  mutating func add(headerLine line: UnsafeRawBufferPointer) throws(FetchError) {
    headerBytes += line.count
    headerLines += 1
    guard headerBytes <= Self.mostHeaderBytes, headerLines <= Self.mostHeaderLines else { throw Self.tooManyHeaders }
    if line.starts(with: "HTTP/".utf8) {
      // What came before belonged to an interim reply.
      headers = [:]
      headers.entries.reserveCapacity(Self.usualHeaderCount)
      lastHeader = nil
      hasWholeHead = false
    } else if line.allSatisfy({ $0 == 0x0D || $0 == 0x0A }) {
      hasWholeHead = true
    } else if line.first == 0x20 || line.first == 0x09, let lastHeader {
      headers.entries[lastHeader].value += " " + String(decoding: Self.trimmed(line[...]), as: UTF8.self)
    } else if let colon = line.firstIndex(of: UInt8(ascii: ":")) {
      let name = Self.lowercasedText(Self.trimmed(line[..<colon]))
      let value = String(decoding: Self.trimmed(line[(colon + 1)...]), as: UTF8.self)
      if let place = headers.entries.firstIndex(where: { $0.name == name }) {
        headers.entries[place].value += ", " + value
        lastHeader = place
      } else {
        lastHeader = headers.entries.count
        headers.entries.append((name, value))
      }
    }
  }

  mutating func add(body bytes: UnsafeRawBufferPointer) throws(FetchError) {
    guard bytes.count <= maxSize - body.count else { throw tooLarge }
    if body.count == 0, let announced = headers["content-length"].flatMap({ Int($0) }) {
      body.reserveCapacity(min(announced, maxSize))
    }
    try body.append(bytes)
  }

  mutating func takeBody() throws(FetchError) -> ReplyBody { try body.finish() }

  private static func trimmed(_ bytes: Slice<UnsafeRawBufferPointer>) -> UnsafeRawBufferPointer {
    var bytes = bytes.drop { $0 <= 0x20 }
    while let last = bytes.last, last <= 0x20 { bytes = bytes.dropLast() }
    return UnsafeRawBufferPointer(rebasing: bytes)
  }

  private static func lowercasedText(_ bytes: UnsafeRawBufferPointer) -> String {
    String(unsafeUninitializedCapacity: bytes.count) { text in
      for index in bytes.indices { text[index] = bytes[index].asciiLowercased }
      return bytes.count
    }
  }
}
