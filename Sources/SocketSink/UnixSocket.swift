import Glibc
import Platform

/// The address of a Unix stream socket.
struct UnixAddress {
  private var address = sockaddr_un()

  /// If the path is too long for an address, it is tried relative to the working folder.
  init(_ path: String) throws(SocketError) {
    let longest = MemoryLayout.size(ofValue: address.sun_path) - 1
    guard let fitting = [path, Self.relative(path)].first(where: { $0.utf8.count <= longest }) else {
      throw SocketError(
        "the path \(path) is too long for a socket (\(path.utf8.count) bytes, at most \(longest)); choose a shorter one"
      )
    }
    address.sun_family = sa_family_t(AF_UNIX)
    withUnsafeMutableBytes(of: &address.sun_path) { $0.copyBytes(from: fitting.utf8) }
  }

  /// An address in Linux's abstract namespace, which has no file.
  init(abstractName name: String) {
    address.sun_family = sa_family_t(AF_UNIX)
    withUnsafeMutableBytes(of: &address.sun_path) { $0.copyBytes(from: [0] + name.utf8) }
  }

  /// Makes a socket and passes it to `call`, which is `bind` or `connect`. `action` names that in an error.
  func open(
    _ action: String, blocking: Bool, _ call: (Int32, UnsafePointer<sockaddr>, socklen_t) -> Int32
  ) throws(SystemError) -> Int32 {
    let type = SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue | (blocking ? 0 : SOCK_NONBLOCK.rawValue)
    let descriptor = socket(AF_UNIX, Int32(type), 0)
    guard descriptor >= 0 else { throw SystemError(action) }
    let result = withUnsafePointer(to: address) { pointer in
      pointer.withMemoryRebound(to: sockaddr.self, capacity: 1) {
        call(descriptor, $0, socklen_t(MemoryLayout<sockaddr_un>.size))
      }
    }
    guard result != 0 else { return descriptor }
    let error = SystemError(action)
    close(descriptor)
    throw error
  }

  private static func relative(_ path: String) -> String {
    let here = Path.absolute(".").split(separator: "/")
    let there = Path.absolute(path).split(separator: "/")
    let shared = zip(here, there).prefix { $0 == $1 }.count
    return (here.dropFirst(shared).map { _ in ".." } + there.dropFirst(shared)).joined(separator: "/")
  }
}

/// A socket that listens, and does not block.
struct SocketListener: Sendable {
  let descriptor: Int32
  /// Nil for the private socket, which has no file.
  private let path: String?
  private let inode: ino_t?

  var isPrivate: Bool { path == nil }

  /// Listens at the first of the private socket's addresses that is free.
  static func listening(on socket: PrivateSocket) throws(SystemError) -> SocketListener {
    let action = "listen on the private socket"
    for address in socket.addresses {
      do throws(SystemError) {
        let descriptor = try address.open(action, blocking: false) {
          bind($0, $1, $2) == 0 ? listen($0, SOMAXCONN) : -1
        }
        return SocketListener(privateDescriptor: descriptor)
      } catch {
        guard error.code == EADDRINUSE else { throw error }
      }
    }
    throw SystemError(action, code: EADDRINUSE)
  }

  private init(privateDescriptor: Int32) {
    descriptor = privateDescriptor
    path = nil
    inode = nil
  }

  /// Replaces a socket that nobody listens on, and leaves anything else at the path alone.
  init(_ path: String, mode: UInt32) throws {
    let address = try UnixAddress(path)
    try Files.makeFolder(Path.folder(of: path))
    if let existing = stat(path: path, followingLinks: false) {
      guard existing.st_mode & S_IFMT == S_IFSOCK else {
        throw SocketError("\(path) exists and is not a socket; move it, or choose another path")
      }
      guard try !Self.isLive(address, path: path) else {
        throw SocketError("another program listens on \(path); stop it, or choose another path")
      }
      unlink(path)
    }
    descriptor = try address.open("listen on \(path)", blocking: false) { bind($0, $1, $2) }
    self.path = path
    inode = stat(path: path)?.st_ino
    // Nobody can connect before `listen`, so no client gets in before the mode is set.
    guard chmod(path, mode) == 0, listen(descriptor, SOMAXCONN) == 0 else {
      let error = SystemError("listen on \(path)")
      remove()
      throw error
    }
  }

  /// Stops listening and removes the file, unless another file has replaced it.
  func remove() {
    if let path, stat(path: path, followingLinks: false)?.st_ino == inode { unlink(path) }
    close(descriptor)
  }

  private static func isLive(_ address: UnixAddress, path: String) throws(SystemError) -> Bool {
    do {
      close(try address.open("tell whether \(path) is in use", blocking: false) { connect($0, $1, $2) })
      return true
    } catch {
      guard [EAGAIN, EPROTOTYPE, ECONNREFUSED, ENOENT].contains(error.code) else { throw error }
      return error.code == EAGAIN || error.code == EPROTOTYPE
    }
  }
}
