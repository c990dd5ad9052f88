import Hashing
import PluginKit

/// The `sql` sink, which keeps a table in SQLite or PostgreSQL. Each batch is one transaction, with its `StoredPlace`.
package final class SQLSink: BlockingSinkPlugin {
  package static let name = "sql"
  package static let summary = "Keeps a table in SQLite or PostgreSQL, with each record exactly once."
  package static let placement = SinkPlacement.oneNode
  /// Keys come in no order, so each transaction rewrites much of the index. Large ones do that less often.
  package static let batchSize = 16 << 20
  package static let longestBackoff = Duration.seconds(5)
  package static let takesRetry = true

  private let options: Options
  private let context: SinkContext
  private let maker: RowMaker
  private var connection: (database: any SQLDatabase, place: StoredPlace)?
  /// The most rows in one transaction. A refusal halves it until the row at fault is alone, and a success doubles it.
  private var rowLimit = Int.max

  package init(options: Options, context: SinkContext) {
    self.options = options
    self.context = context
    maker = RowMaker(options)
  }

  package func open(at position: StoredPosition) throws -> SinkProgress {
    let database: any SQLDatabase
    switch options.url {
    case .sqlite(let path):
      database = try SQLiteDatabase(path: path) { [context] in context.log.warning($0, about: context.name) }
    case .postgres(let url): database = try PostgresDatabase(url: url)
    }
    let place = try StoredPlace(sink: context.storedName, table: options.table, in: database, position: position)
    connection = (database, place)
    return SinkProgress()
  }

  package func write(_ batch: ArraySlice<SinkRecord>) throws -> SinkProgress {
    var changes: [RowChange] = []
    for record in batch.prefix(rowLimit) {
      do throws(FetchError) {
        changes.append(try maker.change(for: record))
      } catch {
        if changes.isEmpty { return .refused(error) }
        break
      }
      if context.isInterrupted() { break }
    }
    while true {
      let records = batch.prefix(changes.count)
      do {
        try commit(changes, of: records)
        rowLimit = min(rowLimit, Int.max / 2) * 2
        return SinkProgress(writtenThrough: records.last?.seq)
      } catch let refusal as SinkRefusal {
        rowLimit = max(changes.count / 2, 1)
        guard changes.count > 1 else { return SinkProgress(refusal: refusal) }
        changes.removeLast(changes.count - rowLimit)
      }
    }
  }

  package func close() { connection = nil }

  package func replacementKey(of record: SinkRecord) -> Digest? { maker.key(of: record) }

  private func commit(_ changes: [RowChange], of records: ArraySlice<SinkRecord>) throws {
    guard let (database, place) = connection, let first = records.first, let last = records.last else {
      throw SinkError("the database is not open")
    }
    try database.transaction {
      let written = try place.lock(for: first)
      guard written < last.seq else { return }
      let unwritten = changes.dropFirst(records.count { $0.seq <= written })
      try TableWriter(database: database, table: options.table, maker: maker).apply(unwritten)
      try place.move(to: last)
    }
  }
}
