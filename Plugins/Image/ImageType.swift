import Platform

/// A format of picture. It gives a cached file its ending, so that nothing a server says reaches a path.
struct ImageType: Equatable {
  let contentType: String
  let ending: String
  /// What such a file has at `offset`.
  private let mark: Bytes
  private let offset: Int

  static let all = [
    ImageType("image/jpeg", "jpg", [0xFF, 0xD8, 0xFF]), ImageType("image/png", "png", [0x89, 0x50, 0x4E, 0x47]),
    ImageType("image/gif", "gif", "GIF8".utf8), ImageType("image/webp", "webp", "WEBP".utf8, at: 8),
    ImageType("image/avif", "avif", "ftypavi".utf8, at: 4), ImageType("image/heic", "heic", "ftyphei".utf8, at: 4),
    ImageType("image/jxl", "jxl", [0xFF, 0x0A]), ImageType("image/bmp", "bmp", "BM".utf8),
    ImageType("image/tiff", "tiff", "II*\0".utf8), ImageType("image/x-icon", "ico", [0, 0, 1, 0]), svg, other,
  ]

  private static let svg = ImageType("image/svg+xml", "svg", "<svg".utf8)
  private static let other = ImageType("application/octet-stream", "img", [])

  private init(_ contentType: String, _ ending: String, _ mark: some Sequence<UInt8>, at offset: Int = 0) {
    self.contentType = contentType
    self.ending = ending
    self.mark = Bytes(mark)
    self.offset = offset
  }

  /// Goes by the first bytes, and else by the header. Nil if the reply is not a picture, such as a login page.
  init?(of bytes: Bytes, claimed: String?) {
    if let marked = Self.all.first(where: { $0 != Self.other && bytes.dropFirst($0.offset).starts(with: $0.mark) }) {
      self = marked
      return
    }
    let head = Bytes(bytes.prefix(1024).map(\.asciiLowercased))
    let has = { (word: String) in head.firstIndex(ofRun: Bytes(word.utf8)) != nil }
    guard !bytes.isEmpty, !has("<html"), !has("<!doctype html") else { return nil }
    let claimed = has("<svg") ? Self.svg.contentType : claimed?.lowercased() ?? ""
    guard claimed.hasPrefix("image/") else { return nil }
    self = Self.all.first { claimed.hasPrefix($0.contentType) } ?? Self.other
  }
}
