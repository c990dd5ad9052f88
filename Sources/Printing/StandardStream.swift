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
    var lines = needsHeader ? printer.header : []
    var progress = printer.append(batch, to: &lines, in: context)
    progress.storesCursor = false
    let isError = descriptor == STDERR_FILENO
    do throws(SystemError) {
      try (isError ? Self.errorLock : Self.outputLock).withLock { [descriptor] _ throws(SystemError) in
        try Files.write(lines, to: descriptor, named: isError ? "standard error" : "standard output")
      }
    } catch {
      throw error.code == EPIPE ? OutputClosed() : error
    }
    needsHeader = false
    return progress
  }
}
