import Configuration
import Platform
import Store

/// The `file` sink, which writes each record exactly once whenever it is killed.
///
/// It writes, syncs, then stores its cursor with the file's position. So whatever a crash or a fault leaves after the
/// stored position is lines of the records after the stored cursor, and the next step finds them there. It never cuts
/// a file. It has no thread or clock of its own.
package final class FileSink: WritingSink {
  private static let batchSize = 2 << 20

  private let cursor: Cursor
  private let rotation: SinkDefinition.Rotation?
  private let reject: Rejection
  private let warn: (String) -> Void
  private var printer: RecordPrinter
  private var series: FileSeries
  private var file: OutputFile?
  private var needsRecovery = true
  /// A FIFO's reader has seen no header yet.
  private var isNewStream = true

  /// A sink of one machine. A new one starts at the journal's head.
  package convenience init(
    name: String, path: String, layout: SinkDefinition.Layout = .ndjson, rotate: SinkDefinition.Rotation? = nil,
    from names: [String], store: any Store, reject: @escaping Rejection = { throw $1 }
  ) throws(StoreError) {
    let cursor = try Cursor(sink: name, names: names, store: store, now: Instant(unixSeconds: 0))
    self.init(path: path, layout: layout, rotate: rotate, cursor: cursor, reject: reject, warn: { _ in })
  }

  init(
    path: String, layout: SinkDefinition.Layout, rotate: SinkDefinition.Rotation?, cursor: Cursor,
    reject: @escaping Rejection, warn: @escaping (String) -> Void
  ) {
    (self.cursor, rotation, self.reject, self.warn) = (cursor, rotate, reject, warn)
    (printer, series) = (RecordPrinter(layout, isTerminal: false), FileSeries(pattern: path))
  }

  /// Writes some of the records after the cursor. After a throw it may be called again.
  /// - Returns: false if there were none.
  package func step(at now: Instant) throws -> Bool {
    do {
      if needsRecovery { try recover(at: now) }
      needsRecovery = false
      let slice = try cursor.read(maxBytes: Self.batchSize)
      var entries = slice.entries[...]
      while !entries.isEmpty { try write(&entries, at: now) }
      cursor.advance(to: slice.through)
      return !slice.entries.isEmpty
    } catch {
      (needsRecovery, file) = (true, nil)
      throw error
    }
  }

  /// Writes and removes the first entries, as many as go into one file.
  private func write(_ entries: inout ArraySlice<JournalEntry>, at now: Instant) throws {
    guard let first = entries.first else { return }
    let file = try open(series.path(at: first.time))
    let start = FilePosition(endOf: file)
    if file.isRegular, start != FilePosition(stored: cursor.note) { try cursor.save(note: start.stored, at: now) }

    var lines = opening(of: file, length: start.length)
    var hasRecords = start.length > printer.header.count
    let room = file.isRegular ? (rotation?.size ?? .max) - start.length : .max
    var (through, isFull) = (cursor.seq, false)
    lines.reserveCapacity(min(entries.reduce(0) { $0 + $1.body.count + 64 }, max(room, 0)))
    while let entry = entries.first, series.path(at: entry.time) == file.path {
      let end = lines.count
      do { try printer.append(entry, to: &lines) } catch { try reject(entry, error) }
      isFull = lines.count > room && hasRecords
      if isFull {
        lines.removeLast(lines.count - end)
        break
      }
      hasRecords = hasRecords || lines.count > end
      through = entries.removeFirst().seq
    }
    try file.append(lines)
    isNewStream = false
    if file.isRegular {
      try cursor.save(through: through, note: FilePosition(endOf: file).stored, at: now)
    } else {
      cursor.advance(to: through)
    }
    if isFull, file.isInPlace { try series.rotate(file.path) }
  }

  /// What must stand before the next record: a header, or the end of a line that someone else left open.
  private func opening(of file: OutputFile, length: Int) -> Bytes {
    guard file.isRegular else { return isNewStream ? printer.header : [] }
    guard length > 0 else { return printer.header }
    return file.read(length - 1..<length).allSatisfy { $0 == .newline } ? [] : [.newline]
  }

  private func open(_ path: String) throws(SystemError) -> OutputFile {
    if let file, file.path == path, file.isInPlace { return file }
    let opened = try OutputFile(path)
    (file, isNewStream) = (opened, true)
    guard opened.isRegular else { return opened }
    let names = Bytes(printer.header.dropLast())
    if !names.isEmpty, opened.size > 0, opened.read(0..<names.count + 8).firstIndex(ofRun: names) == nil {
      warn("\(path) does not begin with the columns that are now written: \(names.text)")
    }
    do {
      if let keep = rotation?.keep { try series.prune(keeping: keep, besides: path) }
    } catch {
      warn(error.description)
    }
    return opened
  }

  /// Moves the cursor over the records that are in the file already, and finishes a line that was cut short.
  private func recover(at now: Instant) throws {
    guard let position = FilePosition(stored: cursor.note), let path = position.grownFile else { return }
    let entries = try cursor.read(maxBytes: Self.batchSize).entries
    guard !entries.isEmpty else { return }
    let file = try OutputFile(path)
    var tail = FileTail(of: file, from: position.length)
    if position.length == 0, !printer.header.isEmpty { _ = tail.find(printer.header) }
    var through = cursor.seq
    for entry in entries {
      var line = Bytes()
      // A record without a line is passed only if a later one was written, for then it has been rejected too.
      guard (try? printer.append(entry, to: &line)) != nil else { continue }
      guard tail.find(line) else { break }
      through = entry.seq
    }
    // Even with nothing missing, the lines found may not have been synced.
    try file.append(tail.missing)
    try cursor.save(through: through, note: FilePosition(endOf: file).stored, at: now)
  }
}
