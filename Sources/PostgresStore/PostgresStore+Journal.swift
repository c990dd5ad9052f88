import Platform
import Store

extension PostgresStore {
  private static let runsAtOnce = 64
  /// With more streams than this, a reader probably wants most runs, and the index is not asked.
  private static let fewStreams = 16

  package func head() throws(StoreError) -> Int {
    try query(for: .reading, "SELECT head FROM scheduler_journal").number
  }

  package func trimmedThrough() throws(StoreError) -> Int {
    try query(for: .reading, "SELECT trimmed FROM scheduler_journal").number
  }

  package func read(after seq: Int, streams: Set<String>?, maxBytes: Int) throws(StoreError) -> JournalSlice {
    var slice = JournalSlice(entries: [], through: seq, trimmedThrough: 0)
    var room = max(maxBytes, 0)
    while true {
      let rows = try runs(after: slice.through, of: streams, room: room)
      guard let first = rows.first else { throw .damaged(server.place, "the journal has lost its counter") }
      let (head, trimmed) = (first.number(6), first.number(7))
      // A trim between two rounds must not pass for a gap before the first.
      if slice.through > seq, trimmed != slice.trimmedThrough { return slice }
      slice.trimmedThrough = trimmed
      for run in rows where !run.isNull(0) {
        if streams?.isDisjoint(with: JournalChunk.decode(streams: run.bytes(4))) == true {
          slice.through = run.number(0)
        } else if run.isNull(5) {
          break
        } else if !slice.take(try entries(of: run), of: streams, room: &room) {
          return slice
        }
      }
      if rows.count < Self.runsAtOnce, slice.through >= rows[rows.count - 1].number(0) {
        slice.through = max(seq, head)
        return slice
      }
    }
  }

  package func last(_ count: Int, of streams: Set<String>, through seq: Int) throws(StoreError) -> [JournalEntry] {
    try streams.map { stream throws(StoreError) in try last(count, of: stream, through: seq) }
      .joined().sorted { $0.seq < $1.seq }
  }

  /// The size is that of the journal's live rows: PostgreSQL reuses the space of deleted ones, but keeps it.
  @discardableResult
  package func trim(before time: Int, maxBytes: Int, floor: Int, now: Int) throws(StoreError) -> Int {
    while try sweepStep(now: now) {}
    while try trimStep(before: time, maxBytes: maxBytes, floor: floor) {}
    return try query(for: .reading, "SELECT bytes FROM scheduler_journal").number
  }

  /// The next runs, each with `head` and `trimmed`. Those beyond `room` come without their contents.
  private func runs(after seq: Int, of streams: Set<String>?, room: Int) throws(StoreError) -> [Reply.Fields] {
    let few = streams.flatMap { $0.count <= Self.fewStreams ? $0 : nil }
    return try query(
      for: .reading,
      """
      SELECT seq, count, time, size, streams, CASE WHEN sum(size) OVER (ORDER BY seq) - size <= $4 THEN packed END,
        head, trimmed
      FROM scheduler_journal LEFT JOIN scheduler_runs ON seq = ANY (ARRAY(
        (SELECT seq FROM scheduler_runs WHERE $2 = 0 AND seq > $1 ORDER BY seq LIMIT $5)
        UNION
        SELECT seq FROM unnest($3) AS name, LATERAL (
          SELECT seq FROM scheduler_stream_runs WHERE stream = name AND seq > $1 ORDER BY stream, seq LIMIT $5
        ) AS indexed
        ORDER BY seq LIMIT $5
      )) ORDER BY seq
      """, [seq, few == nil ? 0 : 1, Column(few ?? []), room, Self.runsAtOnce]
    ).rows
  }

  private func last(_ count: Int, of stream: String, through seq: Int) throws(StoreError) -> [JournalEntry] {
    var found: [JournalEntry] = []
    var through = seq
    while found.count < count {
      // The run that holds `through` may end after it.
      let runs = try query(
        for: .reading,
        """
        SELECT seq, count, time, size, streams, packed FROM scheduler_runs WHERE seq = ANY (ARRAY(
          SELECT seq FROM scheduler_stream_runs WHERE stream = $1 AND seq <= coalesce(
            (SELECT seq FROM (SELECT seq, count FROM scheduler_runs WHERE seq >= $2 ORDER BY seq LIMIT 1) AS next
              WHERE seq - count < $2), $2)
          ORDER BY stream DESC, seq DESC LIMIT $3
        )) ORDER BY seq DESC
        """, [stream, through, min(count - found.count, 8)]
      ).rows
      if runs.isEmpty { break }
      for run in runs where found.count < count {
        let wanted = try entries(of: run).filter { $0.stream == stream && $0.seq <= through }
        found += wanted.suffix(count - found.count).map { $0.detached() }
        through = run.number(0) - run.number(1)
      }
    }
    return found
  }

  private func sweepStep(now: Int) throws(StoreError) -> Bool {
    try query(
      for: .writing,
      """
      WITH swept AS (
        DELETE FROM scheduler_state WHERE ctid = ANY (ARRAY(
          SELECT ctid FROM scheduler_state WHERE expires <= $1 ORDER BY expires LIMIT 1000 FOR UPDATE SKIP LOCKED
        )) RETURNING 1
      ) SELECT count(*) FROM swept
      """, [now]
    ).number > 0
  }

  /// Drops some of the oldest runs. False if none was due.
  private func trimStep(before time: Int, maxBytes: Int, floor: Int) throws(StoreError) -> Bool {
    let oldest = try query(
      for: .reading,
      """
      SELECT seq, time, r.bytes, j.bytes, trimmed, streams FROM scheduler_journal j, LATERAL (
        SELECT seq, time, bytes, streams FROM scheduler_runs WHERE seq > trimmed AND seq <= $1 ORDER BY seq LIMIT 256
      ) AS r ORDER BY seq
      """, [floor]
    ).rows
    guard let first = oldest.first else { return false }
    let start = first.number(4)
    var (size, through) = (first.number(3), start)
    var lastRuns: [String: Int] = [:]
    for run in oldest {
      guard run.number(1) < time || size > maxBytes else { break }
      size -= run.number(2)
      through = run.number(0)
      for stream in JournalChunk.decode(streams: run.bytes(5)) { lastRuns[stream] = through }
    }
    guard through > start else { return false }
    var kept = RunColumns()
    for entry in try newestEntries(among: lastRuns) {
      kept.append(try entry.alone(), through: entry.seq, time: entry.time)
    }
    try query(
      for: .writing, "SELECT scheduler_trim($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)",
      [start, through, Column(lastRuns.keys)] + kept.parameters, patience: .toStore(kept.size))
    return true
  }

  /// The newest entry of each stream that has no run after the one given for it.
  private func newestEntries(among lastRuns: [String: Int]) throws(StoreError) -> [JournalEntry] {
    let ends = try query(
      for: .reading,
      """
      SELECT last, name FROM unnest($1, $2) AS r (name, last)
      WHERE (SELECT true FROM scheduler_stream_runs WHERE stream = name AND seq > last ORDER BY seq LIMIT 1) IS NULL
      """, [Column(lastRuns.keys), Column(lastRuns.values)]
    ).rows
    let streams = Dictionary(grouping: ends) { $0.number(0) }.mapValues { Set($0.map { $0.bytes(1).text }) }
    let runs = try query(
      for: .reading, "SELECT seq, count, time, size, streams, packed FROM scheduler_runs WHERE seq = ANY ($1)",
      [Column(streams.keys)]
    ).rows
    var newest: [JournalEntry] = []
    for run in runs {
      var wanted = streams[run.number(0)] ?? []
      newest += try entries(of: run).reversed().filter { wanted.remove($0.stream) != nil }
    }
    return newest.sorted { $0.seq < $1.seq }
  }

  /// From the columns `seq, count, time, size, streams, packed`.
  private func entries(of run: Reply.Fields) throws(StoreError) -> [JournalEntry] {
    let entries = try cache.entries(through: run.number(0), count: run.number(1), time: run.number(2)) { run.chunk }
    guard let entries else { throw .damaged(server.place, "the journal cannot be read at seq \(run.number(0))") }
    return entries
  }
}

extension Reply.Fields {
  /// From the columns `seq, count, time, size, streams, packed`.
  var chunk: JournalChunk {
    JournalChunk(streams: JournalChunk.decode(streams: bytes(4)), count: number(1), size: number(3), packed: bytes(5))
  }
}
