import Glibc
import Platform

/// Collects a body that arrives in pieces. A large one goes to a temporary file.
package struct BodyCollector {
  package private(set) var count = 0

  /// The part of the body that is not in the file.
  private var bytes = Bytes()
  private var file: BodyFile?
  private var hasTriedFile = false
  private let folder: String?

  /// - Parameter folder: where to make the file. By default it is `TMPDIR`.
  package init(in folder: String? = nil) { self.folder = folder }

  package mutating func reserveCapacity(_ size: Int) {
    bytes.reserveCapacity(max(0, min(size, ReplyBody.mostBytesInMemory)))
  }

  package mutating func append(_ piece: UnsafeRawBufferPointer) throws(FetchError) {
    if bytes.count + piece.count > ReplyBody.mostBytesInMemory { try moveToFile() }
    count += piece.count
    bytes.append(contentsOf: piece.assumingMemoryBound(to: UInt8.self))
  }

  package mutating func append(_ piece: [UInt8]) throws(FetchError) {
    if bytes.count + piece.count > ReplyBody.mostBytesInMemory { try moveToFile() }
    count += piece.count
    if bytes.isEmpty { bytes = piece } else { bytes += piece }
  }

  /// Gives the whole body. Nothing may be appended afterwards.
  package mutating func finish() throws(FetchError) -> ReplyBody {
    let rest = exchange(&bytes, with: [])
    guard let file else { return .memory(rest) }
    try file.append(rest)
    return .file(file, count: count)
  }

  /// If no folder is writable, as in some containers, the body stays in memory.
  private mutating func moveToFile() throws(FetchError) {
    if !exchange(&hasTriedFile, with: true) {
      // `/tmp` comes last because it is often in memory.
      let folders = [folder ?? getenv("TMPDIR").map { String(cString: $0) } ?? "", "/var/tmp", "/tmp"]
      for folder in folders where file == nil && !folder.isEmpty { file = BodyFile(in: folder) }
    }
    guard let file else { return }
    try file.append(bytes)
    bytes.removeAll(keepingCapacity: true)
  }
}
