import Configuration
import Glibc
import Platform

/// The `stdout` sink, and a `file` sink whose path names standard output or standard error.
final class StandardOutputSink: WritingSink {
  private static let batchSize = 256 << 10
  /// A pipe takes a long write in pieces, between which another sink's lines must not come.
  private static let turns = (output: Locked(()), error: Locked(()))

  private let descriptor: Int32
  private let cursor: Cursor
  private let reject: Rejection
  private let onClosed: () -> Void
  private var printer: RecordPrinter
  private var needsHeader = true
  private var isClosed = false

  /// Opening such a path anew would fail for a socket, and lose the shell's place in a file.
  static func descriptor(named path: String) -> Int32? {
    switch path {
    case "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1": STDOUT_FILENO
    case "/dev/stderr", "/dev/fd/2", "/proc/self/fd/2": STDERR_FILENO
    default: nil
    }
  }

  init(
    descriptor: Int32, layout: SinkDefinition.Layout, cursor: Cursor, reject: @escaping Rejection,
    onClosed: @escaping () -> Void
  ) {
    (self.descriptor, self.cursor, self.reject, self.onClosed) = (descriptor, cursor, reject, onClosed)
    printer = RecordPrinter(layout, isTerminal: isatty(descriptor) == 1)
  }

  func step(at now: Instant) throws -> Bool {
    guard !isClosed else { return false }
    let slice = try cursor.read(maxBytes: Self.batchSize)
    var lines = needsHeader ? printer.header : []
    for entry in slice.entries {
      do { try printer.append(entry, to: &lines) } catch { try reject(entry, error) }
    }
    if !slice.entries.isEmpty {
      do {
        try write(lines)
      } catch {
        guard error.code == EPIPE else { throw error }
        isClosed = true
        onClosed()
        return false
      }
      needsHeader = false
    }
    cursor.advance(to: slice.through)
    return !slice.entries.isEmpty
  }

  private func write(_ lines: Bytes) throws(SystemError) {
    let isError = descriptor == STDERR_FILENO
    try (isError ? Self.turns.error : Self.turns.output).withLock { _ throws(SystemError) in
      try Files.write(lines, to: descriptor, named: isError ? "standard error" : "standard output")
    }
  }
}
