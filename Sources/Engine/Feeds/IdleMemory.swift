import CMalloc
import PluginKit

/// Gives freed memory back to the system when the feeds have become idle after much work.
///
/// The memories of new values are allocated among the pages that brought them, so `free` alone returns next to nothing.
final class IdleMemory {
  /// Polls and records, counted alike.
  private static let workWorthARelease = 5000
  /// A release takes some milliseconds, so it waits for a time with little work.
  private static let workWhileIdle = 100
  private static let idleTime = Duration.seconds(2)

  private let runtime: Runtime
  private var work = 0
  private var isWaiting = false

  init(runtime: Runtime) { self.runtime = runtime }

  func pollDidEnd(records: Int) {
    work += 1 + records
    if work >= Self.workWorthARelease && !isWaiting { releaseWhenIdle() }
  }

  private func releaseWhenIdle() {
    isWaiting = true
    runtime.engine.after(Self.idleTime) { [weak self, before = work] in
      guard let self else { return }
      guard work - before < Self.workWhileIdle else { return releaseWhenIdle() }
      isWaiting = false
      work = 0
      runtime.writer.schedule { malloc_trim(0) }
    }
  }
}
