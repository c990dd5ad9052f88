import CLinux
import Glibc

/// A thread of the system, for work that blocks and so must stay off Swift's cooperative pool.
package struct SystemThread: Sendable {
  /// Room for the deepest JSON value and the deepest expression that the limits allow.
  package static let stackSize = 32 << 20

  /// Enough for a thread that only waits for the system, and handles no JSON.
  package static let smallStackSize = 512 << 10

  private let ended = Locked(false)

  /// Starts the thread. It receives no signals; those are the main thread's.
  @discardableResult
  package init(name: String, _ body: @escaping @Sendable () -> Void) {
    do { try self.init(name: name, stackSize: Self.stackSize, body) } catch { preconditionFailure(error.description) }
  }

  /// Starts a thread that the program can do without, and throws if the system has no room for it.
  @discardableResult
  package init(name: String, stackSize: Int, _ body: @escaping @Sendable () -> Void) throws(SystemError) {
    let start = Unmanaged.passRetained(
      Start { [ended] in
        linux_name_thread(name)
        body()
        ended.withLock { $0 = true }
      })
    var attributes = pthread_attr_t()
    pthread_attr_init(&attributes)
    pthread_attr_setstacksize(&attributes, stackSize)
    pthread_attr_setdetachstate(&attributes, Int32(PTHREAD_CREATE_DETACHED))
    var all = sigset_t()
    var before = sigset_t()
    sigfillset(&all)
    for fault in [SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT] { sigdelset(&all, fault) }
    pthread_sigmask(SIG_BLOCK, &all, &before)
    var thread = pthread_t()
    let status = pthread_create(
      &thread, &attributes,
      { context in
        context.map { Unmanaged<Start>.fromOpaque($0).takeRetainedValue() }?.body()
        return nil
      }, start.toOpaque())
    pthread_sigmask(SIG_SETMASK, &before, nil)
    pthread_attr_destroy(&attributes)
    guard status == 0 else {
      start.release()
      throw SystemError("start the thread \(name)", code: status)
    }
  }

  /// Blocks until the thread has ended. False if the time runs out first.
  @discardableResult
  package func join(atMost limit: Duration? = nil) -> Bool {
    ended.wait(atMost: limit) { $0 ? true : nil } ?? false
  }

  private final class Start {
    let body: @Sendable () -> Void

    init(_ body: @escaping @Sendable () -> Void) { self.body = body }
  }
}
