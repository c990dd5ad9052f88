import Platform
import Store

/// Rows, as the arguments of `scheduler_write_rows`.
struct RowColumns {
  private var subjects = Column<UInt64>()
  private var parts = Column<UInt64>()
  private var keys = Column<Bytes>()
  private var expiries = Column<Int>()
  private var values = Column<Bytes>()

  var parameters: [any Parameter] { [subjects, parts, keys, expiries, values] }
  var size: Int { 3 * subjects.size + keys.size + values.size }

  /// A nil row removes its key.
  mutating func append(_ owner: Owner, _ key: Bytes, _ row: Row?) {
    subjects.append(owner.subject)
    parts.append(owner.part)
    keys.append(key)
    expiries.append(row?.expires)
    values.append(row?.value)
  }

  func write(to connection: PostgresConnection) throws(StoreError) {
    try connection.query("SELECT scheduler_write_rows($1, $2, $3, $4, $5)", parameters, patience: .toStore(size))
  }
}

/// Runs in the order of their `seq`s, as the arguments of `scheduler_add_runs`.
struct RunColumns {
  private var seqs = Column<Int>()
  private var counts = Column<Int>()
  private var times = Column<Int>()
  private var sizes = Column<Int>()
  private var lists = Column<Bytes>()
  private var blocks = Column<Bytes>()
  private var names = Column<String>()
  private var nameSeqs = Column<Int>()

  var parameters: [any Parameter] { [seqs, counts, times, sizes, lists, blocks, names, nameSeqs] }
  var size: Int { 4 * seqs.size + lists.size + blocks.size + names.size + nameSeqs.size }

  mutating func append(_ run: JournalChunk, through last: Int, time: Int) {
    seqs.append(last)
    counts.append(run.count)
    times.append(time)
    sizes.append(run.size)
    lists.append(JournalChunk.encode(streams: run.streams))
    blocks.append(run.packed)
    for stream in run.streams {
      names.append(stream)
      nameSeqs.append(last)
    }
  }

  func write(to connection: PostgresConnection) throws(StoreError) {
    try connection.query(
      "SELECT scheduler_add_runs(0, $1, $2, $3, $4, $5, $6, $7, $8)", parameters, patience: .toStore(size))
  }
}

extension Duration {
  /// How long a slow server may take to store so many bytes.
  static func toStore(_ bytes: Int) -> Duration { PostgresConnection.patience + .milliseconds(bytes / 250) }
}
