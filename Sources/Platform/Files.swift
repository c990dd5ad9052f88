import Glibc

/// Whole-file reading and writing, and folders.
package enum Files {
  /// The file's bytes. A file of more than `limit` bytes fails with `EFBIG`.
  package static func read(_ path: String, limit: Int = .max) throws(SystemError) -> Bytes {
    let descriptor = open(path, O_RDONLY | O_CLOEXEC)
    guard descriptor >= 0 else { throw SystemError("read \(path)") }
    defer { close(descriptor) }
    var bytes = Bytes()
    var chunk = Bytes(repeating: 0, count: 1 << 16)
    while true {
      let count = Glibc.read(descriptor, &chunk, chunk.count)
      if count == 0 { return bytes }
      if count < 0 && errno == EINTR { continue }
      guard count > 0 else { throw SystemError("read \(path)") }
      guard count <= limit - bytes.count else { throw SystemError("read \(path)", code: EFBIG) }
      bytes += chunk[..<count]
    }
  }

  /// Replaces the file in one step, so that a reader or a crash never meets half of it.
  package static func replace(_ path: String, with bytes: Bytes, mode: mode_t = 0o644) throws(SystemError) {
    let draft = Path.join(Path.folder(of: path), ".draft-\(UInt64.random(in: 0 ... .max))")
    let descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)
    guard descriptor >= 0 else { throw SystemError("write \(path)") }
    defer { close(descriptor) }
    do throws(SystemError) {
      try write(bytes, to: descriptor, named: path)
      guard fdatasync(descriptor) == 0, rename(draft, path) == 0 else { throw SystemError("write \(path)") }
    } catch {
      unlink(draft)
      throw error
    }
  }

  /// Writes every byte, waiting for room if the descriptor does not block.
  package static func write(_ bytes: Bytes, to descriptor: Int32, named name: String) throws(SystemError) {
    try write(ArraySlice(bytes), to: descriptor, named: name)
  }

  @_disfavoredOverload
  package static func write(_ bytes: ArraySlice<UInt8>, to descriptor: Int32, named name: String) throws(SystemError) {
    var done = bytes.startIndex
    while done < bytes.endIndex {
      let count = bytes[done...].withUnsafeBytes { Glibc.write(descriptor, $0.baseAddress, $0.count) }
      if count >= 0 {
        done += count
      } else if errno == EAGAIN {
        var room = pollfd(fd: descriptor, events: Int16(POLLOUT), revents: 0)
        poll(&room, 1, -1)
      } else if errno != EINTR {
        throw SystemError("write \(name)")
      }
    }
  }

  package static func exists(_ path: String) -> Bool { access(path, F_OK) == 0 }

  /// Makes the folder, with `mode`, and those above it that are missing.
  package static func makeFolder(_ path: String, mode: mode_t = 0o755) throws(SystemError) {
    guard !exists(path) else { return }
    let parent = Path.folder(of: path)
    if parent != path { try makeFolder(parent) }
    guard mkdir(path, mode) == 0 || errno == EEXIST else { throw SystemError("make the folder \(path)") }
  }

  /// Removes a file, or a folder with all in it, as far as it can. Links are not followed.
  package static func removeTree(_ path: String) {
    guard unlink(path) != 0 else { return }
    for name in (try? list(path)) ?? [] { removeTree(Path.join(path, name)) }
    rmdir(path)
  }

  /// The names in a folder, sorted.
  package static func list(_ path: String) throws(SystemError) -> [String] {
    guard let folder = opendir(path) else { throw SystemError("list \(path)") }
    defer { closedir(folder) }
    var names: [String] = []
    while let entry = readdir(folder), let start = entry.pointer(to: \.d_name) {
      let name = String(cString: UnsafeRawPointer(start).assumingMemoryBound(to: CChar.self))
      if name != "." && name != ".." { names.append(name) }
    }
    return names.sorted()
  }
}

extension stat {
  /// Nil if the path leads nowhere.
  package init?(path: String, followingLinks: Bool = true) {
    self.init()
    guard fstatat(AT_FDCWD, path, &self, followingLinks ? 0 : AT_SYMLINK_NOFOLLOW) == 0 else { return nil }
  }

  package var isRegular: Bool { st_mode & S_IFMT == S_IFREG }
}

extension UInt8 {
  @inlinable package static var newline: UInt8 { UInt8(ascii: "\n") }
}
