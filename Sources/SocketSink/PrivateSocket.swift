import Glibc
import Hashing
import Platform

/// The socket on which every `run` listens, so that commands can reach it without a `socket` sink.
///
/// It is in Linux's abstract namespace, under a name that follows from the configuration's file. So it has no path that
/// could be too long, needs no folder that can be written, and leaves nothing behind after a crash. Such a socket has
/// no permissions, so each side checks the other's user.
package struct PrivateSocket {
  /// Several nodes of a cluster may run one file. Each takes the first address that is free.
  private static let mostNodes = 16

  let addresses: [UnixAddress]

  package init(forConfigurationAt path: String) {
    // The folder is the same however the path is spelled, and stays when an editor replaces the file.
    let folder = stat(path: Path.folder(of: path))
    let identity = "\(folder?.st_dev ?? 0):\(folder?.st_ino ?? 0):\(Path.name(of: path))"
    let name = "scheduler/" + Digest(of: identity).hex
    addresses = (0..<Self.mostNodes).map { UnixAddress(abstractName: "\(name)/\($0)") }
  }

  /// The user of the process at the other end of a connection.
  static func peer(of descriptor: Int32) -> uid_t? {
    // The fields of `struct ucred`, which Swift's Glibc module leaves out.
    var credentials: (process: pid_t, user: uid_t, group: gid_t) = (0, 0, 0)
    var size = socklen_t(MemoryLayout.size(ofValue: credentials))
    return getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &credentials, &size) == 0 ? credentials.user : nil
  }

  /// Whether a client may give orders to a server: it must be the same user, or root.
  static func admits(client: uid_t?, toServerOf server: uid_t?) -> Bool {
    client == 0 || client != nil && client == server
  }
}
