import Glibc
import Platform

/// A file, FIFO or device that is open for appending.
final class OutputFile {
  let path: String
  /// Identifies the file. The device is left out, since its number may differ after a reboot.
  let inode: UInt64
  /// Only a regular file can be synced, read back and rotated.
  let isRegular: Bool
  private let descriptor: Int32

  /// Opens the file, and makes it and its folder if need be.
  init(_ path: String) throws(SystemError) {
    try Files.makeFolder(Path.folder(of: path))
    // Without O_NONBLOCK, opening a FIFO would block until it has a reader, and a stop could not end that.
    let descriptor = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0o666)
    guard descriptor >= 0 else {
      throw SystemError(errno == ENXIO ? "write \(path), which has no reader" : "write \(path)")
    }
    var info = stat()
    fstat(descriptor, &info)
    self.path = path
    self.descriptor = descriptor
    inode = UInt64(info.st_ino)
    isRegular = info.isRegular
    if isRegular, info.st_size == 0 { Self.syncFolder(of: path) }
  }

  deinit { close(descriptor) }

  /// Whether its path still leads to it; not so once it has been moved or removed.
  var isInPlace: Bool { stat(path: path).map { UInt64($0.st_ino) == inode } ?? false }

  var size: Int {
    var info = stat()
    return fstat(descriptor, &info) == 0 ? Int(info.st_size) : 0
  }

  func append(_ pieces: [ArraySlice<UInt8>]) throws(SystemError) {
    for piece in pieces { try Files.write(piece, to: descriptor, named: path) }
  }

  /// Returns once all that was appended is on the disk.
  func sync() throws(SystemError) {
    guard !isRegular || fdatasync(descriptor) == 0 || errno == EINVAL else { throw SystemError("sync \(path)") }
  }

  /// The bytes in a range, or those of them that are there. A file that may only be written has none.
  func read(_ range: Range<Int>) -> Bytes {
    let reader = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
    guard reader >= 0 else { return [] }
    defer { close(reader) }
    return Bytes(unsafeUninitializedCapacity: range.count) { buffer, count in
      while count < range.count, let start = buffer.baseAddress {
        let got = pread(reader, start + count, range.count - count, off_t(range.lowerBound + count))
        guard got > 0 else { break }
        count += got
      }
    }
  }

  /// Syncs the file's folder, so that a new file survives a power cut.
  private static func syncFolder(of path: String) {
    let folder = open(Path.folder(of: path), O_RDONLY | O_CLOEXEC)
    guard folder >= 0 else { return }
    fsync(folder)
    close(folder)
  }
}
