import Glibc
import Platform
import PluginKit

/// What changes when a file is written to.
struct FileStatus: Equatable {
  let size: Int
  private let inode: UInt
  private let modified: Duration

  init(of path: String) throws(FetchError) {
    var status = stat()
    guard stat(path, &status) == 0 else { throw FetchError(.plugin, SystemError("read \(path)").description) }
    // Opening a pipe would wait for a writer, and hold up the other feeds.
    guard status.st_mode & S_IFMT == S_IFREG else { throw FetchError(.plugin, "\(path) is not a regular file") }
    size = status.st_size
    inode = status.st_ino
    modified = Self.duration(status.st_mtim)
  }

  /// The time since the last write. It is by the machine's own clock, which is the one that stamps files.
  var age: Duration {
    var now = timespec()
    clock_gettime(CLOCK_REALTIME, &now)
    return Self.duration(now) - modified
  }

  /// Whether any process has the file open for writing. It is nil if the system does not tell, as for a file that
  /// belongs to another user.
  static func isOpenForWriting(_ path: String) -> Bool? {
    // Swift does not import these two of Linux's commands for fcntl.
    let setSignal: Int32 = 10
    let setLease: Int32 = 1024
    let descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
    guard descriptor >= 0 else { return nil }
    defer { close(descriptor) }
    // Linux refuses a read lease while there is a writer. If one comes before `close`, we get a signal. The default
    // one would end the program, while SIGURG is ignored.
    guard fcntl(descriptor, setSignal, SIGURG) == 0 else { return nil }
    if fcntl(descriptor, setLease, F_RDLCK) == 0 { return false }
    return errno == EAGAIN ? true : nil
  }

  private static func duration(_ time: timespec) -> Duration { .seconds(time.tv_sec) + .nanoseconds(time.tv_nsec) }
}
