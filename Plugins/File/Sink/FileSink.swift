import Glibc
import Platform
import PluginKit
import Printing

/// The `file` sink, which writes each record exactly once, whenever the program is killed.
///
/// Its checkpoint is the file's identity and length. It appends only to a file that is as the checkpoint says, syncs,
/// and returns the new length to be stored with the cursor. So any lines that a crash leaves after the stored length
/// belong to the records after the stored cursor, and `open` finds them there. It never cuts a file.
package final class FileSink: BlockingSinkPlugin {
  package static let name = "file"
  package static let summary = "Appends records to a file, each exactly once."
  package static let placement = SinkPlacement.everyNode
  /// This is also the most that can be repeated after a crash, as docs/sinks.md promises.
  package static let batchSize = 2 << 20
  package static let longestBackoff = Duration.seconds(2)

  private let rotation: Rotation?
  private let context: SinkContext
  private var printer: RecordPrinter
  private var series: FileSeries
  /// Takes the place of the file if the path names standard output or standard error.
  private var standardStream: StandardStream?
  private var file: OutputFile?
  private var storedPosition: FilePosition?
  /// Whether a FIFO or device has been opened, and not yet been sent the header.
  private var needsHeader = true

  package init(options: Options, context: SinkContext) {
    let layout = options.printing.layout ?? .ndjson
    self.context = context
    rotation = options.rotate
    printer = RecordPrinter(layout, isTerminal: false)
    series = FileSeries(pattern: options.path.text)
    // Opening these paths anew would fail for a socket, and would lose the shell's offset in a file.
    let descriptor: Int32? =
      switch options.path.text {
      case "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1": context.standardOutput
      case "/dev/stderr", "/dev/fd/2", "/proc/self/fd/2": STDERR_FILENO
      default: nil
      }
    standardStream = descriptor.map { StandardStream(descriptor: $0, layout: layout, context: context) }
  }

  /// Finds the records that are in the file already, and finishes a line that was cut short.
  package func open(at stored: StoredPosition) throws -> SinkProgress {
    storedPosition = FilePosition(stored: stored.checkpoint)
    guard let position = storedPosition, let path = position.grownFile else { return SinkProgress() }
    let records = try stored.unconfirmedRecords()
    guard !records.isEmpty else { return SinkProgress() }
    let file = try OutputFile(path)
    var tail = FileTail(of: file, from: position.length)
    if position.length == 0, !printer.header.isEmpty { _ = tail.find(printer.header) }
    var progress = SinkProgress()
    for record in records {
      // A record without a line is passed only if a later one was written, for then it has been given up already.
      guard let line = try? printer.line(for: record) else { continue }
      guard tail.find(line) else { break }
      progress.writtenThrough = record.seq
    }
    try file.append([tail.missing[...]])
    // Even with nothing missing, the lines that were found may not have been synced.
    try file.sync()
    progress.checkpoint = checkpoint(at: FilePosition(endOf: file))
    return progress
  }

  /// Writes as many of the records as go into one file.
  package func write(_ batch: ArraySlice<SinkRecord>) throws -> SinkProgress {
    if let progress = try standardStream?.write(batch) { return progress }
    guard let first = batch.first else { return SinkProgress() }
    let file = try openFile(series.path(at: first.time))
    let start = FilePosition(endOf: file)
    if file.isRegular, start != storedPosition { return SinkProgress(checkpoint: checkpoint(at: start)) }

    var buffer = OutputBuffer(preamble: preamble(of: file, length: start.length), write: file.append)
    let room = file.isRegular ? (rotation?.size ?? .max) - start.length : .max
    var hasRecords = start.length > printer.header.count
    var isFull = false
    var progress = try printer.print(batch, to: &buffer, in: context) { record, length in
      guard series.path(at: record.time) == file.path else { return false }
      // A file without records takes one of any size.
      isFull = length > room && hasRecords
      hasRecords = true
      return !isFull
    }
    if isFull, progress.writtenThrough == nil {
      // Only now is the file renamed, when all that it holds is stored as written.
      if file.isInPlace { try series.rotate(file.path) }
      return try write(batch)
    }
    try file.sync()
    needsHeader = false
    if file.isRegular {
      progress.checkpoint = checkpoint(at: FilePosition(endOf: file))
    } else {
      progress.storesCursor = false
    }
    return progress
  }

  package func close() { file = nil }

  private func checkpoint(at position: FilePosition) -> Bytes {
    storedPosition = position
    return position.stored
  }

  /// What must stand before the next record: a header, or the end of a line that another program left open.
  private func preamble(of file: OutputFile, length: Int) -> Bytes {
    guard file.isRegular else { return needsHeader ? printer.header : [] }
    guard length > 0 else { return printer.header }
    return file.read(length - 1..<length).allSatisfy { $0 == .newline } ? [] : [.newline]
  }

  private func openFile(_ path: String) throws(SystemError) -> OutputFile {
    if let file, file.path == path, file.isInPlace { return file }
    let opened = try OutputFile(path)
    file = opened
    needsHeader = true
    guard opened.isRegular else { return opened }
    let names = Bytes(printer.header.dropLast())
    if !names.isEmpty, opened.size > 0, opened.read(0..<names.count + 8).firstIndex(ofRun: names) == nil {
      context.log.warning(
        "\(path) does not begin with the columns that are now written: \(names.text)", about: context.name)
    }
    do {
      if let keep = rotation?.keep { try series.prune(keeping: keep, besides: path) }
    } catch {
      context.log.warning(error.description, about: context.name)
    }
    return opened
  }
}
