import Platform
import Store
import TestSupport
import Testing

struct JournalTests {
  @Test(arguments: Backend.all) func aReaderGetsEachEntryOfItsStreamsOnceAndInOrder(backend: Backend) throws {
    try backend.withStore { store in
      var random = SeededRandom(seed: 3)
      var all: [JournalEntry] = []
      for time in 0..<25 {
        let entries = (0..<random.int(0...12)).map { _ in
          (
            stream: random.chance(0.03) ? "rare" : random.pick(["a", "b \"é\",{\\", "NULL"]),
            body: noise(random.pick([0, 40, 600, 30_000]), seed: time)
          )
        }
        try store.commit(at: time) { $0.entries = NewEntries(entries) }
        for (stream, body) in entries {
          all.append(JournalEntry(seq: all.count + 1, stream: stream, time: time, body: body[...]))
        }
      }
      #expect(try store.head() == all.count)
      let many = Set((0..<20).map(String.init) + ["rare"])
      for streams in [nil, [], ["rare"], ["NULL", "b \"é\",{\\"], many] as [Set<String>?] {
        for maxBytes in [0, 50_000, .max] {
          var (through, read) = (5, [JournalEntry]())
          while through < all.count {
            let slice = try store.read(after: through, streams: streams, maxBytes: maxBytes)
            try #require(slice.through > through && slice.entries.dropLast().map(\.body.count).reduce(0, +) <= maxBytes)
            (through, read) = (slice.through, read + slice.entries)
          }
          let isExact = read == all.dropFirst(5).filter { streams?.contains($0.stream) ?? true }
          #expect(isExact, "\(streams ?? ["all"]), \(maxBytes) bytes")
        }
      }
    }
  }

  @Test func aLargeCommitReadsTheSameFromMemoryAsFromTheDisk() throws {
    let store = try SQLiteStore.temporary()
    var random = SeededRandom(seed: 4)
    var all: [JournalEntry] = []
    for time in 0..<4 {
      var batch = NewEntries()
      for _ in 0..<6 {
        var page = NewEntries(expectedCount: random.int(0...40))
        for _ in 0..<30 {
          let stream = random.pick(["a", "b"])
          let body = noise(random.pick([0, 40, 600, 600, 600, 70_000]), seed: all.count)
          page.append((stream, body))
          all.append(JournalEntry(seq: all.count + 1, stream: stream, time: time, body: body[...]))
        }
        batch.append(contentsOf: page)
      }
      let isIndexedInOrder = batch.map(\.body) == all.suffix(batch.count).map { Bytes($0.body) }
      #expect(isIndexedInOrder)
      try store.commit(at: time) { $0.entries = batch }
    }
    // Reading a commit's end drops it from memory, so the second round is read from the disk.
    for _ in 0..<2 {
      let isExact = try store.read(after: 7, streams: nil, maxBytes: .max).entries == Array(all[7...])
      #expect(isExact)
    }
  }

  @Test(arguments: Backend.all) func aLargeBodyKeepsItsPlaceAmongOrdinaryEntries(backend: Backend) throws {
    try backend.withStore { store in
      let sizes = [300_000, 0, 40, 70_000, 70_008, 600]
      let all = sizes.enumerated().map { place, size in
        JournalEntry(seq: place + 1, stream: size > 600 ? "large" : "a", time: 0, body: noise(size, seed: place)[...])
      }
      var entries = NewEntries()
      for entry in all {
        guard entry.stream == "large" else {
          entries.append((entry.stream, Bytes(entry.body)))
          continue
        }
        var body = LargeBody(size: entry.body.count)
        for piece in [entry.body.prefix(7), entry.body.dropFirst(7)] { piece.withUnsafeBytes { body.append($0) } }
        entries.append(contentsOf: NewEntries(stream: entry.stream, body: body))
      }
      #expect(entries.size == sizes.reduce(0, +))
      try store.commit(at: 0) { $0.entries = entries }
      // The first round may be read from memory, and the second is read from the database.
      for _ in 0..<2 {
        let isExact = try store.read(after: 0, streams: nil, maxBytes: .max).entries == all
        #expect(isExact)
      }
      #expect(try store.read(after: 0, streams: ["a"], maxBytes: .max).entries.map(\.seq) == [2, 3, 6])
    }
  }

  @Test(arguments: Backend.all) func lastGivesTheNewestOfEachStreamUpToASeq(backend: Backend) throws {
    try backend.withStore { store in
      for streams in ["abaa", "c", "abca"] { try store.append(streams) }
      let cases: [(count: Int, streams: Set<String>, through: Int, expected: String)] = [
        (1, ["a", "b", "x"], 9, "b7 a9"), (2, ["a", "b"], 6, "b2 a4 a6"), (1, ["c"], 7, "c5"), (0, ["a"], 9, ""),
        (.max, ["a"], .max, "a1 a3 a4 a6 a9"), (3, ["a"], 0, ""),
      ]
      for (count, streams, through, expected) in cases {
        #expect(try store.last(count, of: streams, through: through).outline == expected)
      }
    }
  }

  @Test(arguments: Backend.all) func aStreamsNewestOutlivesATrimUntilItHasANewer(backend: Backend) throws {
    try backend.withStore { store in
      try store.append("abcb", at: 1)
      try store.append("aa", at: 2)
      try store.append("a", at: 3)
      #expect(try store.journal() == "a1 b2 c3 b4 a5 a6 a7")
      try store.trim(before: 3, maxBytes: .max, floor: .max, now: 0)
      #expect(try store.journal() == "c3 b4 a7" && store.last(5, of: ["b"], through: 7).outline == "b4")
      #expect(try store.read(after: 0, streams: ["x"], maxBytes: 1).trimmedThrough == 6)
      try store.append("b", at: 4)
      try store.trim(before: 3, maxBytes: .max, floor: .max, now: 0)
      #expect(try store.journal() == "c3 a7 b8")
      try store.trim(before: .max, maxBytes: 0, floor: .max, now: 0)
      try store.append("d")
      #expect(try store.journal() == "c3 a7 b8 d9" && store.trimmedThrough() == 8)
    }
  }

  @Test(arguments: Backend.all) func noSeqIsReusedOrLostWhateverIsTrimmed(backend: Backend) throws {
    try backend.withStore { store in
      var random = SeededRandom(seed: 5)
      var all: [JournalEntry] = []
      for time in 0..<60 {
        let streams = (0..<random.int(1...3)).map { _ in random.pick(["a", "a", "a", "b", "c"]) }
        try store.append(streams.joined(), at: time, body: [])
        for stream in streams { all.append(JournalEntry(seq: all.count + 1, stream: stream, time: time, body: [])) }
        if random.chance(0.5) { try store.trim(before: time + random.int(-3...3), maxBytes: .max, floor: .max, now: 0) }
        let trimmed = try store.trimmedThrough()
        let newest = Dictionary(all.map { ($0.stream, $0.seq) }) { $1 }
        let kept = all.filter { $0.seq > trimmed || $0.seq == newest[$0.stream] }
        try #require(try store.head() == all.count && store.journal() == kept.outline)
      }
    }
  }

  @Test(arguments: Backend.all) func nothingAfterTheFloorIsTrimmed(backend: Backend) throws {
    try backend.withStore { store in
      for _ in 0..<3 { try store.append("aa") }
      try store.trim(before: .max, maxBytes: 0, floor: 3, now: 0)
      #expect(try store.journal(after: 2) == "a3 a4 a5 a6" && store.trimmedThrough() == 2)
    }
  }

  @Test(arguments: Backend.all) func aTrimKeepsAsMuchAsFitsTheSize(backend: Backend) throws {
    try backend.withStore { store in
      try store.append(String(repeating: "a", count: 60), body: noise(70_000))
      #expect(try store.trim(before: 0, maxBytes: 2 << 20, floor: 0, now: 0) > 4_000_000)
      #expect(try store.trim(before: 0, maxBytes: 2 << 20, floor: .max, now: 0) <= 2 << 20)
      #expect((31...45).contains(try store.trimmedThrough()))
    }
  }

  @Test(arguments: Backend.all) func anObserverHearsOfEntriesOnceTheyCanBeRead(backend: Backend) throws {
    try backend.withStore { store in
      let heads = Locked<[Int?]>([])
      var token: AnyObject? = store.observe {
        let head = try? store.head()
        heads.withLock { $0.append(head) }
      }
      try store.append("ab")
      #expect(heads.current.contains(2) && token != nil)
      token = nil
    }
  }

  @Test func anObserverThatIsReleasedHearsNoMore() throws {
    let store = try SQLiteStore.temporary()
    let calls = Locked(0)
    let token = store.observe { calls.withLock { $0 += 1 } }
    _ = store.observe { calls.withLock { $0 += 100 } }
    try withExtendedLifetime(token) { try store.append("a") }
    #expect(calls.current == 1)
  }

  @Test func aDamagedRunGivesNoEntries() throws {
    let run = try JournalChunk.pack([("a", bytes("one one one one")), ("b", bytes("two"))])[0]
    let damaged = [
      JournalChunk(streams: ["a"], count: 2, size: run.size, packed: run.packed),
      JournalChunk(streams: run.streams, count: 1, size: run.size, packed: run.packed),
      JournalChunk(streams: run.streams, count: .max, size: run.size, packed: run.packed),
      JournalChunk(streams: run.streams, count: 2, size: .max, packed: run.packed),
      JournalChunk(streams: run.streams, count: 2, size: run.size, packed: run.packed.dropLast()),
    ]
    #expect(([run] + damaged).map { $0.entries(through: 9, time: 0)?.outline } == ["a8 b9", nil, nil, nil, nil, nil])
  }
}
