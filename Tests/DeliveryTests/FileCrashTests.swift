import Configuration
import Glibc
import Platform
import Store
import TestSupport
import Testing

@testable import Delivery

/// A store whose `update` fails from a chosen moment on, as if the program had been killed there.
final class MortalStore: ForwardingStore {
  let inner: any Store
  private let plan = Locked<(left: Int, isStored: Bool)?>(nil)
  private let afterUpdate: @Sendable () -> Void

  init(_ store: any Store, afterUpdate: @escaping @Sendable () -> Void = {}) {
    (inner, self.afterUpdate) = (store, afterUpdate)
  }

  /// - Parameter isStored: whether the fatal update is still stored.
  func die(afterUpdates count: Int, isStored: Bool = false) { plan.withLock { $0 = (count, isStored) } }

  var isDead: Bool { plan.current.map { $0.left < 0 } ?? false }

  func revive() { plan.withLock { $0 = nil } }

  func update(_ owner: Owner, key: Bytes, _ change: (Row?) -> Row?) throws(StoreError) {
    let now = plan.current
    plan.withLock { $0?.left -= 1 }
    if now?.left != 0 || now?.isStored == true {
      try inner.update(owner, key: key, change)
      afterUpdate()
    }
    if now?.left == 0 { throw StoreError(.unavailable, "killed") }
  }

  func close() {}
}

/// Kills a file sink at each of its commits, with any part of its last write on the disk, and again as it recovers.
struct FileCrashTests {
  @Test(arguments: ["ndjson", "csv", "text"])
  func theFilesEndUpAsIfItHadNeverCrashed(format: String) throws {
    let layout =
      switch format {
      case "csv": "columns: [title, id]"
      // Lines that are all alike, and a record that has none.
      case "text": #"template: '{{ if .id == "5" then error("no") else "the same line" end }}'"#
      default: "format: ndjson"
      }
    let size = format == "ndjson" ? 1000 : 60
    let expected = try run(layout, size: size, firstCrash: nil, seed: 0).files
    #expect(expected.count > 3)
    for commit in 0... {
      let outcomes = try (0..<3).map { try run(layout, size: size, firstCrash: commit, seed: commit * 3 + $0) }
      #expect(outcomes.map(\.files) == [expected, expected, expected], "killed at commit \(commit)")
      guard outcomes[0].crashes == 0 else { continue }
      #expect(commit > 8)
      break
    }
  }

  private func run(
    _ layout: String, size: Int, firstCrash: Int?, seed: Int
  ) throws -> (files: [String: String], crashes: Int) {
    var random = SeededRandom(seed: seed)
    let bench = try Bench()
    let folder = try TemporaryFolder()
    let journal = try SQLiteStore.temporary()
    let committed = Locked<[ino_t: Int]>([:])
    let store = MortalStore(journal) {
      let sizes = Self.files(in: folder).map { ($0.inode, $0.size) }
      committed.withLock { $0 = Dictionary(uniqueKeysWithValues: sizes) }
    }
    let sink = try bench.sink("out", "type: file, path: '\(folder["%H.log"])', rotate: {size: \(size)B}, \(layout)")
    func restart() throws -> VirtualRun {
      store.revive()
      return try VirtualRun(bench, [sink], store: store, at: Instant(unixSeconds: 0))
    }

    var run = try restart()
    var crashes = 0
    if let firstCrash { store.die(afterUpdates: firstCrash, isStored: seed % 3 == 0) }
    for (round, ids) in [1...2, 3...10, 11...14].enumerated() {
      try journal.add(ids, at: Instant(unixSeconds: round * 1800)) { "é\n\"\($0)\"" }
      try journal.add([0], to: "other")
      while true {
        while !store.isDead, run.clock.runNext() {}
        guard store.isDead else { break }
        crashes += 1
        try #require(crashes < 50)
        for file in Self.files(in: folder) where random.chance(0.8) {
          truncate(folder[file.name], random.int(committed.current[file.inode, default: 0]...file.size))
        }
        run = try restart()
        if random.chance(0.5) { store.die(afterUpdates: random.int(0...1), isStored: random.chance(0.3)) }
      }
    }
    let files = try Self.files(in: folder).map { ($0.name, try folder.read($0.name)) }
    return (Dictionary(uniqueKeysWithValues: files), crashes)
  }

  private static func files(in folder: TemporaryFolder) -> [(name: String, inode: ino_t, size: Int)] {
    ((try? Files.list(folder.path)) ?? []).compactMap { name in
      stat(path: folder[name]).map { (name, $0.st_ino, $0.st_size) }
    }
  }
}
