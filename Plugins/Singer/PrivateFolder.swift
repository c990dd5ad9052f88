import Glibc
import Platform
import PluginKit

/// A temporary folder that only the user can read, for files that hold secrets.
///
/// It is locked while it is in use. So one that a `kill -9` has left behind can be told from the others, and removed.
final class PrivateFolder: Sendable {
  private static let prefix = "scheduler-tap-"

  /// Working it out also removes what earlier runs have left, which is thus done once.
  private static let parent: String = {
    let parent = getenv("TMPDIR").map { Path.absolute(String(cString: $0)) } ?? "/tmp"
    for name in (try? Files.list(parent)) ?? [] where name.hasPrefix(prefix) {
      removeIfAbandoned(Path.join(parent, name))
    }
    return parent
  }()

  private let path: String
  private let lock: Int32

  init() throws(FetchError) {
    path = Path.join(Self.parent, Self.prefix + String(UInt64.random(in: 0 ... .max), radix: 36))
    lock = mkdir(path, 0o700) == 0 ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1
    guard lock >= 0, flock(lock, LOCK_EX) == 0 else {
      throw FetchError(.plugin, SystemError("make a folder for the tap's files in \(Self.parent)").description)
    }
  }

  deinit { close(lock) }

  /// Returns the file's path.
  func save(_ json: JSON, as name: String) throws(FetchError) -> String {
    let file = Path.join(path, name)
    do { try Files.replace(file, with: json.serialized, mode: 0o600) } catch {
      throw FetchError(.plugin, error.description)
    }
    return file
  }

  func remove() { Files.removeTree(path) }

  private static func removeIfAbandoned(_ path: String) {
    let descriptor = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
    guard descriptor >= 0 else { return }
    defer { close(descriptor) }
    var status = stat()
    // An empty folder may be a new one that is not locked yet.
    guard fstat(descriptor, &status) == 0, status.st_uid == geteuid(), (try? Files.list(path))?.isEmpty == false,
      flock(descriptor, LOCK_EX | LOCK_NB) == 0
    else { return }
    Files.removeTree(path)
  }
}
