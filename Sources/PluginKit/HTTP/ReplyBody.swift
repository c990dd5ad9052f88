import Glibc
import Platform

/// The bytes of a reply. A large body waits in a temporary file, so that many replies at once take little memory.
package enum ReplyBody: Sendable {
  /// A larger body goes to a file.
  package static let mostBytesInMemory = 512 << 10

  case memory([UInt8])
  case file(BodyFile, count: Int)

  package var count: Int {
    switch self {
    case .memory(let bytes): bytes.count
    case .file(_, let count): count
    }
  }

  /// All of the bytes, in memory.
  package func load() throws(FetchError) -> [UInt8] {
    try read(0..<count)
  }

  package func read(_ range: Range<Int>) throws(FetchError) -> [UInt8] {
    switch self {
    case .memory(let bytes): range == bytes.indices ? bytes : Array(bytes[range])
    case .file(let file, _): try file.read(range)
    }
  }
}

/// A temporary file without a name. The system frees it when this object is released or the program ends.
package final class BodyFile: Sendable {
  private let descriptor: Int32
  private let folder: String

  /// Nil if no file can be made in the folder.
  package init?(in folder: String) {
    var path = Array((folder + "/scheduler-XXXXXX").utf8CString)
    let descriptor = mkstemp(&path)
    guard descriptor >= 0 else { return nil }
    unlink(path)
    _ = fcntl(descriptor, F_SETFD, FD_CLOEXEC)
    self.descriptor = descriptor
    self.folder = folder
  }

  deinit { close(descriptor) }

  package func append(_ bytes: [UInt8]) throws(FetchError) {
    do {
      try Files.write(bytes, to: descriptor, named: "the reply to a temporary file in \(folder)")
    } catch {
      throw FetchError(.limit, "\(error); make room there, or set TMPDIR to another folder")
    }
  }

  package func read(_ range: Range<Int>) throws(FetchError) -> [UInt8] {
    var code = EIO
    let bytes = Bytes(unsafeUninitializedCapacity: range.count) { buffer, done in
      while let start = buffer.baseAddress, done < range.count {
        let count = pread(descriptor, start + done, range.count - done, range.lowerBound + done)
        if count < 0 { code = errno }
        guard count > 0 else { return }
        done += count
      }
    }
    guard bytes.count == range.count else {
      throw FetchError(.limit, SystemError("read the reply from a temporary file in \(folder)", code: code).description)
    }
    return bytes
  }
}
