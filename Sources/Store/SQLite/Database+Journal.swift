import Platform

extension Database {
  /// With more streams than this, looking at each run is cheaper than asking the index about each stream.
  private static let fewStreams = 16

  /// The newest entry of all is a stream's newest, so it is never trimmed.
  func head() throws(StoreError) -> Int { try number("SELECT max(seq) FROM runs") ?? 0 }

  func trimmedThrough() throws(StoreError) -> Int { try number("SELECT seq FROM trimmed") ?? 0 }

  /// Returns the `seq` of the last entry; nil if there is none.
  func append(_ runs: [JournalChunk], time: Int) throws(StoreError) -> Int? {
    guard !runs.isEmpty else { return nil }
    // Read first, since the entry that stands for the head may be among the outdated.
    var seq = try head()
    let trimmed = try trimmedThrough()
    if trimmed > 0 {
      for stream in Set(runs.flatMap(\.streams)) {
        let outdated = try number("SELECT seq FROM stream_runs WHERE stream = ? AND seq <= ?", stream, trimmed)
        if let outdated { try removeRun(outdated, streams: [stream]) }
      }
    }
    for run in runs {
      seq += run.count
      try insert(run, through: seq, time: time)
    }
    return seq
  }

  func read(after seq: Int, streams: Set<String>?, maxBytes: Int, cache: RunCache) throws(StoreError) -> JournalSlice {
    var slice = JournalSlice(entries: [], through: seq, trimmedThrough: try trimmedThrough())
    var room = max(maxBytes, 0)
    while let last = try nextRun(after: slice.through, of: streams) {
      guard slice.take(try entries(ofRun: last, cache: cache), of: streams, room: &room) else { return slice }
    }
    slice.through = max(seq, try head())
    return slice
  }

  func last(_ count: Int, of stream: String, through seq: Int, cache: RunCache) throws(StoreError) -> [JournalEntry] {
    // The run that holds `seq` may end after it.
    let end = try number("SELECT min(seq) FROM runs WHERE seq >= ?", seq) ?? seq
    let runs = try query("SELECT seq FROM stream_runs WHERE stream = ? AND seq <= ? ORDER BY seq DESC", stream, end)
    var found: [JournalEntry] = []
    while found.count < count, try runs.next() {
      let wanted = try entries(ofRun: runs.number(0), cache: cache).filter { $0.stream == stream && $0.seq <= seq }
      found += wanted.suffix(count - found.count).map { $0.detached() }
    }
    return found
  }

  func forEachRun(_ body: (JournalChunk, _ last: Int, _ time: Int) throws(StoreError) -> Void) throws(StoreError) {
    let rows = try query("SELECT count, time, size, streams, packed, seq FROM runs ORDER BY seq")
    while try rows.next() { try body(rows.run(), rows.number(5), rows.number(1)) }
  }

  /// Drops some of the oldest runs. False if none was due.
  func trimStep(before time: Int, maxBytes: Int, floor: Int, cache: RunCache) throws(StoreError) -> Bool {
    let start = try trimmedThrough()
    var trimmed = start
    for _ in 0..<256 {
      guard let oldest = try runHeading(after: trimmed), oldest.last <= floor else { break }
      if oldest.time >= time, try fileSize() - freeSize() <= maxBytes { break }
      var newest: [JournalEntry] = []
      for stream in oldest.streams
      where try number("SELECT 1 FROM stream_runs WHERE stream = ? AND seq > ?", stream, oldest.last) == nil {
        if let entry = try entries(ofRun: oldest.last, cache: cache).last(where: { $0.stream == stream }) {
          newest.append(entry)
        }
      }
      try removeRun(oldest.last, streams: oldest.streams)
      for entry in newest { try insert(entry.alone(), through: entry.seq, time: entry.time) }
      trimmed = oldest.last
    }
    if trimmed > start { try run("UPDATE trimmed SET seq = ?", trimmed) }
    return trimmed > start
  }

  private func runHeading(after seq: Int) throws(StoreError) -> (last: Int, time: Int, streams: [String])? {
    let rows = try query("SELECT seq, time, streams FROM runs WHERE seq > ? ORDER BY seq LIMIT 1", seq)
    return try rows.next() ? (rows.number(0), rows.number(1), JournalChunk.decode(streams: rows.bytes(2))) : nil
  }

  private func nextRun(after seq: Int, of streams: Set<String>?) throws(StoreError) -> Int? {
    var seq = seq
    while let run = try runHeading(after: seq) {
      guard let streams, streams.isDisjoint(with: run.streams) else { return run.last }
      if streams.count <= Self.fewStreams { return try nextIndexedRun(after: run.last, of: streams) }
      seq = run.last
    }
    return nil
  }

  private func nextIndexedRun(after seq: Int, of streams: Set<String>) throws(StoreError) -> Int? {
    var nearest: Int?
    for stream in streams {
      guard let next = try number("SELECT min(seq) FROM stream_runs WHERE stream = ? AND seq > ?", stream, seq) else {
        continue
      }
      nearest = min(nearest ?? next, next)
    }
    return nearest
  }

  private func entries(ofRun last: Int, cache: RunCache) throws(StoreError) -> [JournalEntry] {
    let heading = try query("SELECT count, time FROM runs WHERE seq = ?", last)
    guard try heading.next() else { throw .damaged(place, "the journal lacks seq \(last)") }
    let entries = try cache.entries(through: last, count: heading.number(0), time: heading.number(1)) {
      () throws(StoreError) in
      let rows = try query("SELECT count, time, size, streams, packed FROM runs WHERE seq = ?", last)
      _ = try rows.next()
      return rows.run()
    }
    guard let entries else { throw .damaged(place, "the journal cannot be read at seq \(last)") }
    return entries
  }

  func insert(_ new: JournalChunk, through last: Int, time: Int) throws(StoreError) {
    let streams = JournalChunk.encode(streams: new.streams)
    try run("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?)", last, new.count, time, new.size, streams, new.packed)
    for stream in new.streams { try run("INSERT INTO stream_runs VALUES (?, ?)", stream, last) }
  }

  private func removeRun(_ last: Int, streams: [String]) throws(StoreError) {
    try run("DELETE FROM runs WHERE seq = ?", last)
    for stream in streams { try run("DELETE FROM stream_runs WHERE stream = ? AND seq = ?", stream, last) }
  }
}

extension Database.Rows {
  fileprivate func run() -> JournalChunk {
    JournalChunk(streams: JournalChunk.decode(streams: bytes(3)), count: number(0), size: number(2), packed: bytes(4))
  }
}
