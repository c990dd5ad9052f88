import CLinux
import Glibc

/// A program's standard input, to which writing never blocks. Any thread may close it.
final class InputPipe: Sendable {
  private struct State {
    /// -1 once it is closed.
    var descriptor: Int32
    var unsent: ArraySlice<UInt8> = []
  }

  let readingEnd: Int32
  private let state: Locked<State>

  /// - Parameter action: what an error says could not be done.
  init(for action: String) throws(SystemError) {
    var ends: [Int32] = [-1, -1]
    guard linux_pipe(&ends) == 0 else { throw SystemError(action) }
    _ = fcntl(ends[1], F_SETFL, O_NONBLOCK)
    readingEnd = ends[0]
    state = Locked(State(descriptor: ends[1]))
  }

  deinit { close() }

  var unsentCount: Int { state.withLock { $0.unsent.count } }

  /// The descriptor, if bytes wait for room in it; else -1, which `poll` passes over.
  var descriptorToWatch: Int32 { state.withLock { $0.unsent.isEmpty ? -1 : $0.descriptor } }

  /// Writes as much as there is room for, and keeps the rest for the next call. If the reader has gone, all is dropped.
  func send(_ bytes: Bytes) {
    state.withLock { state in
      if !bytes.isEmpty { state.unsent += bytes }
      let count = state.unsent.withUnsafeBytes { write(state.descriptor, $0.baseAddress, $0.count) }
      if count < 0, errno == EAGAIN || errno == EINTR { return }
      state.unsent = count < 0 || count == state.unsent.count ? [] : state.unsent.dropFirst(count)
    }
  }

  /// Call this once, when the program has its own copy.
  func closeReadingEnd() { Glibc.close(readingEnd) }

  func close() {
    state.withLock { state in
      if state.descriptor >= 0 { Glibc.close(state.descriptor) }
      state = State(descriptor: -1)
    }
  }
}
