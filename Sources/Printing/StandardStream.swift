import Glibc
import Platform
import PluginKit

/// Prints records on standard output or standard error.
package struct StandardStream {
  /// A pipe takes a long write in pieces. These locks keep another sink's lines from coming between the pieces.
  private static let outputLock = Locked(())
  private static let errorLock = Locked(())

  private let descriptor: Int32
  private let context: SinkContext
  private var printer: RecordPrinter
  private var needsHeader = true

  package init(descriptor: Int32, layout: Layout, context: SinkContext) {
    self.descriptor = descriptor
    self.context = context
    printer = RecordPrinter(layout, isTerminal: isatty(descriptor) == 1)
  }

  package mutating func write(_ batch: ArraySlice<SinkRecord>) throws -> SinkProgress {
    let isError = descriptor == STDERR_FILENO
    var buffer = OutputBuffer(preamble: needsHeader ? printer.header : []) { [descriptor] pieces throws(SystemError) in
      try (isError ? Self.errorLock : Self.outputLock).withLock { _ throws(SystemError) in
        for piece in pieces {
          try Files.write(piece, to: descriptor, named: isError ? "standard error" : "standard output")
        }
      }
    }
    do throws(SystemError) {
      var progress = try printer.print(batch, to: &buffer, in: context)
      progress.storesCursor = false
      needsHeader = false
      return progress
    } catch {
      throw error.code == EPIPE ? OutputClosed() : error
    }
  }
}
