import Platform
import Store
import TestSupport
import Testing

struct BufferedStoreTests {
  @Test(arguments: 0..<6) func aDraftReadsAsIfEveryChangeHadBeenCommitted(seed: Int) throws {
    var random = SeededRandom(seed: seed)
    let store = try SQLiteStore.temporary()
    let bufferedStore = BufferedStore(store: store)
    var model: [Owner: [Bytes: Row]] = [:]
    var (sealed, isStored) = (Batch?.none, false)
    let keys: [Bytes] = [[]] + (0..<UInt8(12)).flatMap { [[$0 * 20], [$0 * 20, 0]] }
    for step in 0..<2500 {
      let (owner, key) = (random.pick([owner, owner, sibling, stranger]), random.pick(keys))
      switch random.int(0...199) {
      case 0..<60:
        model[owner, default: [:]][key] = Row(bytes("\(step)"), expires: step)
        bufferedStore.put(owner, key, Row(bytes("\(step)"), expires: step))
      case 60..<95:
        model[owner]?[key] = nil
        bufferedStore.remove(owner, key)
      case 95:
        model[owner] = nil
        bufferedStore.clear(owner)
      case 96:
        model = model.filter { $0.key.subject != owner.subject }
        bufferedStore.clear(subject: owner.subject)
      case 97..<108:
        // The writer's thread stores the batch some time before the draft hears of it.
        if isStored {
          bufferedStore.committed()
          (sealed, isStored) = (nil, false)
        } else if let sealed {
          try store.commit(sealed)
          isStored = true
        } else {
          sealed = bufferedStore.seal(time: step)
        }
      case 108..<130:
        let asked = [key, random.pick(keys), key]
        try #require(
          [bufferedStore.row(owner, key)] + bufferedStore.rows(owner, keys: asked)
            == ([key] + asked).map { model[owner]?[$0] })
      case 130..<145:
        let asked = (0..<8).map { _ in random.pick(keys) }
        try #require(bufferedStore.readAhead(owner, keys: asked) == asked.map { model[owner]?[$0] })
      default:
        let (after, limit) = (random.chance(0.5) ? nil : key, random.pick([0, 1, 1, 3, .max]))
        let expected = keys.filter { model[owner]?[$0] != nil && after?.lexicographicallyPrecedes($0) != false }
        let found = bufferedStore.scan(owner, after: after, limit: limit)
        try #require(found.map(\.key) == Array(expected.prefix(limit)) && found.allSatisfy { model[owner]?[$0] == $1 })
      }
    }
  }

  @Test func poppingALongQueueReadsEachRowOnlyAFewTimes() throws {
    let store = try CountingStore()
    try store.commit { for n in 0..<1500 { $0.rows[owner, default: [:]][key(2 * n)] = Row([]) } }
    let bufferedStore = BufferedStore(store: store)
    var random = SeededRandom(seed: 1)
    _ = bufferedStore.scan(owner, after: nil, limit: 1)
    for n in (0..<1500).shuffled(using: &random) {
      bufferedStore.put(owner, key(2 * n + 1), Row([]))
      if n % 100 == 0 { _ = bufferedStore.scan(owner, after: nil, limit: 1) }
    }
    var popped: [Bytes] = []
    while let first = bufferedStore.scan(owner, after: nil, limit: 1).first {
      popped.append(first.key)
      bufferedStore.remove(owner, first.key)
    }
    let isInOrder = popped == (0..<3000).map(key)
    #expect(isInOrder && store.scanned.current < 10_000)
  }

  @Test func sealingHandsOverTheOpenChangesOnce() throws {
    let bufferedStore = BufferedStore(store: try SQLiteStore.temporary())
    _ = bufferedStore.scan(owner, after: nil, limit: 1)
    #expect(bufferedStore.isEmpty)
    bufferedStore.append(stream: "a", body: noise(1000))
    bufferedStore.append(stream: "b", body: [])
    #expect(!bufferedStore.isEmpty && bufferedStore.pendingBytes > 1000)
    #expect(bufferedStore.seal(time: 5).entries.map(\.stream) == ["a", "b"])
    #expect(bufferedStore.isEmpty && bufferedStore.pendingBytes == 0)
  }

  @Test func whatFollowsAFailedReadIsNeverHandedOver() throws {
    let store = try SQLiteStore.temporary()
    let bufferedStore = BufferedStore(store: store)
    store.close()
    #expect(bufferedStore.row(owner, [1]) == nil && bufferedStore.failure?.kind == .unavailable)
    bufferedStore.append(stream: "a", body: [])
    #expect(bufferedStore.seal(time: 0).entries.isEmpty)
  }
}

/// A real store that counts the rows that scans give.
private final class CountingStore: ForwardingStore {
  let scanned = Locked(0)
  let inner: any Store

  init() throws { inner = try SQLiteStore.temporary() }

  func scan(_ owner: Owner, after key: Bytes?, limit: Int) throws(StoreError) -> [(key: Bytes, row: Row)] {
    let rows = try inner.scan(owner, after: key, limit: limit)
    scanned.withLock { $0 += rows.count }
    return rows
  }
}
