import Glibc
import Platform
import Reactive

/// Sends the messages of `sd_notify` to systemd, if that started the program.
struct ServiceManager: Sendable {
  private let address: String?
  /// How often it wants to hear that the engine is alive.
  private let watchdogInterval: Duration?

  init(environment: [String: String]) {
    address = environment["NOTIFY_SOCKET"]
    watchdogInterval = environment["WATCHDOG_USEC"].flatMap { Int($0) }.flatMap { $0 > 0 ? .microseconds($0 / 3) : nil }
  }

  /// Pings the watchdog for as long as the scheduler runs its actions, whatever the main thread is busy with.
  func pingWatchdog(from scheduler: any Scheduler) {
    guard let watchdogInterval else { return }
    scheduler.schedule(after: watchdogInterval) {
      notify("WATCHDOG=1")
      pingWatchdog(from: scheduler)
    }
  }

  func notify(_ state: String) {
    var socketAddress = sockaddr_un()
    guard var path = address.map({ Bytes($0.utf8) }),
      (1..<MemoryLayout.size(ofValue: socketAddress.sun_path)).contains(path.count)
    else { return }
    // An `@` stands for the abstract namespace.
    if path[0] == UInt8(ascii: "@") { path[0] = 0 }
    socketAddress.sun_family = sa_family_t(AF_UNIX)
    withUnsafeMutableBytes(of: &socketAddress.sun_path) { $0.copyBytes(from: path) }
    let descriptor = socket(AF_UNIX, Int32(SOCK_DGRAM.rawValue | SOCK_CLOEXEC.rawValue), 0)
    guard descriptor >= 0 else { return }
    defer { close(descriptor) }
    let length = socklen_t(MemoryLayout<sa_family_t>.size + path.count)
    withUnsafeBytes(of: socketAddress) { raw in
      _ = sendto(
        descriptor, state, state.utf8.count, Int32(MSG_DONTWAIT), raw.bindMemory(to: sockaddr.self).baseAddress, length)
    }
  }
}
