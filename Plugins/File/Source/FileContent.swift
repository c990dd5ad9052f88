import Glibc
import Hashing
import Platform
import PluginKit

/// A copy of a file's bytes. A large file is read page by page, and the copy keeps a writer from changing it meanwhile.
struct FileContent {
  private static let pieceSize = 256 << 10

  let body: ReplyBody
  /// Whether the file still starts with all that it held at the last poll.
  let hasOnlyGrown: Bool
  let endsWithLineBreak: Bool
  /// The size and a hash, by which the next poll finds `hasOnlyGrown`.
  let cursor: JSON

  init(of path: String, limit: Int, lastCursor: JSON) throws(FetchError) {
    let descriptor = open(path, O_RDONLY | O_CLOEXEC)
    guard descriptor >= 0 else { throw FetchError(.plugin, SystemError("read \(path)").description) }
    defer { close(descriptor) }
    let lastSize = lastCursor["size"].int ?? 0
    var buffer = BodyCollector()
    var hash = Digest(of: "")
    var hasOnlyGrown = lastSize == 0
    var lastByte: UInt8?
    while case let piece = try Self.readPiece(from: descriptor, path: path), !piece.isEmpty {
      guard piece.count <= limit - buffer.count else {
        throw FetchError(.limit, "\(path) is larger than limits.bodySize (\(limit) bytes)")
      }
      let hashBefore = hash
      hash = hash.followed(by: Digest(of: piece))
      if case let known = lastSize - buffer.count, (1...piece.count).contains(known) {
        let hashOfKnown = known == piece.count ? hash : hashBefore.followed(by: Digest(of: Bytes(piece[..<known])))
        hasOnlyGrown = hashOfKnown.hex == lastCursor["hash"].string
      }
      try buffer.append(piece)
      lastByte = piece.last
      // Reading on after the end, if the file has just grown, would shift the pieces that the hash is made of.
      if piece.count < Self.pieceSize { break }
    }
    body = try buffer.finish()
    self.hasOnlyGrown = hasOnlyGrown
    endsWithLineBreak = lastByte == 0x0A
    cursor = ["size": JSON(buffer.count), "hash": .string(hash.hex)]
  }

  /// A piece is short only at the end of the file.
  private static func readPiece(from descriptor: Int32, path: String) throws(FetchError) -> Bytes {
    var failure: SystemError?
    let piece = Bytes(unsafeUninitializedCapacity: pieceSize) { buffer, done in
      while let start = buffer.baseAddress, done < pieceSize {
        let count = read(descriptor, start + done, pieceSize - done)
        if count < 0, errno == EINTR { continue }
        if count < 0 { failure = SystemError("read \(path)") }
        guard count > 0 else { return }
        done += count
      }
    }
    if let failure { throw FetchError(.plugin, failure.description) }
    return piece
  }
}
