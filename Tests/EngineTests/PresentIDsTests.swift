import Hashing
import Platform
import Store
import TestSupport
import Testing

@testable import Engine

@Suite struct PresentIDsTests {
  private let owner = Owner(subject: 1, part: 1)
  private let tiny = PresentIDs.Limits(idsInSegment: 4, cachedSegments: 2, rewritesInPage: 2, segmentsInSweep: 3)

  private func id(_ number: Int) -> Digest { Digest(of: String(number)) }

  /// Polls of any order and size, which may stop at any moment, against a dictionary.
  @Test(arguments: 1...10) func itHoldsWhatADictionaryWould(seed: Int) throws {
    var random = SeededRandom(seed: seed)
    let sqlite = try SQLiteStore.temporary()
    let store = BufferedStore(store: sqlite)
    var model: [Digest: SeenItem] = [:]
    for _ in 0..<30 {
      var present = PresentIDs(of: owner, in: store, mayHaveRows: true, limits: tiny)
      var met: Set<Digest> = []
      #expect(present.unmetCount == model.count)
      for _ in 0..<random.int(0...6) {
        let page = (0..<random.int(0...25)).map { _ in id(random.int(0...80)) }
        present.prepare(for: page)
        for id in page {
          let found = present.find(id)
          #expect(found?.seen == model[id] && (found?.isMet == true) == met.contains(id))
          guard met.insert(id).inserted else { continue }
          if let found, random.chance(0.4) {
            present.meet(at: found.position)
            continue
          }
          let seen = SeenItem(
            watched: UInt64(random.int(0...1000)), watch: 0x7FF_FFFF, place: UInt32(random.int(0...99)),
            content: UInt64(random.int(0...1)), sealedID: random.chance(0.1) ? "sealed \(id.hex)" : nil)
          present.put(StoredItem(id: id, seen: seen), replacing: found?.position)
          model[id] = seen
        }
        present.flush()
        try sqlite.commit(store.seal(time: 0))
        store.committed()
      }
      guard random.chance(0.7) else { continue }

      let rule = [PresentIDs.MissingRule.keep, .drop, .dropIfMissedBefore][random.int(0...2)]
      var dropped: [Digest] = []
      while !present.isSwept { dropped += present.sweep(missing: rule).map(\.id) }
      let missing = rule == .keep ? [:] : model.filter { !met.contains($0.key) }
      let leaving = Set(missing.filter { rule == .drop || $0.value.wasMissed }.keys)
      #expect(Set(dropped) == leaving && dropped.count == leaving.count)
      for id in missing.keys { model[id]?.wasMissed = true }
      for id in leaving { model[id] = nil }
      let stored = store.scan(owner, after: nil, limit: 1000).flatMap { [StoredItem](packed: $0.row.value) }
      #expect(stored.count == model.count)
    }
  }

  @Test func rowsOfFormat1ArePackedInTheOrderOfTheList() throws {
    let store = BufferedStore(store: try SQLiteStore.temporary())
    for number in 0..<30 {
      // The watched value, the `watch`, the place and the hash of the kept record.
      let row: Bytes = [0, 0, 0, 0, 0, 0, 0, 7, 2, UInt8(number * 2), 0, 0, 0, 0, 0, 0, 0, 9]
      store.put(owner, id(number).bytes, Row(row))
    }
    let expected = (0..<30).map {
      StoredItem(id: id($0), seen: SeenItem(watched: 7, watch: 1, place: UInt32($0), content: 9))
    }
    for _ in 0..<2 {
      var present = PresentIDs(of: owner, in: store, mayHaveRows: true, limits: tiny)
      let items = present.unmetItems()
      #expect(items == expected)
      #expect(store.scan(owner, after: nil, limit: 100).flatMap { [StoredItem](packed: $0.row.value) } == expected)
    }
  }

  @Test func aDamagedRowIsReadAsFarAsItGoes() {
    let items = (0..<3).map { StoredItem(id: id($0), seen: SeenItem(watched: 1, watch: 2, place: 3, sealedID: "a")) }
    let counts = (0...items.packed.count).map { [StoredItem](packed: Bytes(items.packed.prefix($0))).count }
    #expect(counts == counts.sorted() && counts.last == 3)
  }

  @Test func aLargeListIsRemovedInSeveralTurns() throws {
    let rig = try Rig(keys: "emit: removed")
    rig.service.inTurn(bodies: items(0..<4500), items(7))
    #expect(try (rig.once() + rig.once() + rig.once()).column("id") == (0..<4500).filter { $0 != 7 }.map(String.init))
  }
}
