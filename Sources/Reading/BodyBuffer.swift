import Glibc
import Platform
import PluginKit

/// Gathers a body that comes in pieces. A large one goes to a temporary file, or stays in memory if none can be made.
package struct BodyBuffer {
  private static let maxBytesInMemory = 512 << 10

  private var bytes = Bytes()
  private var file: BodyFile?
  private var hasTriedFile = false
  package private(set) var count = 0

  package init() {}

  package var body: ReplyBody { file.map { .file($0, count: count) } ?? .memory(bytes) }

  package mutating func append(_ piece: Bytes) throws(FetchError) {
    count += piece.count
    if count > Self.maxBytesInMemory, !exchange(&hasTriedFile, with: true) {
      let folders = [getenv("TMPDIR").map { String(cString: $0) }, "/var/tmp", "/tmp"].compactMap { $0 }
      for folder in folders where file == nil && !folder.isEmpty { file = BodyFile(in: folder) }
      if let file { try file.append(exchange(&bytes, with: [])) }
    }
    if let file { try file.append(piece) } else if bytes.isEmpty { bytes = piece } else { bytes += piece }
  }
}
