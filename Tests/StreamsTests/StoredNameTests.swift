import Configuration
import Hashing
import Platform
import Store
import Streams
import Testing

/// The literals come from a state that the first release stored. If one changes, users lose the state of their steps.
@Suite struct StoredNameTests {
  private let index = Owner(subject: 1_573_918_978_683_160_232, part: 0)

  @Test func everyStepKeepsItsNameAndTheHashOfItsSettings() throws {
    let bench = try Bench(
      """
      s: {withLatestFrom: [a, b], groupBy: .id, steps: [filter: .id, removeDuplicates, removeDuplicates: .id, \
      distinct: {by: .id}, scan: {initial: 0, next: $state}, debounce: 1s, throttle: 1s, delay: 1s, \
      collect: {count: 2}, dropFirst: 1, prefix: 1, flatMap: {plugin: service}, switchToLatest: {plugin: service}]}
      """)
    var reader = ByteReader(try #require(bench.bufferedStore.row(index, Bytes("s".utf8))).value)
    var entries: [String] = []
    while let name = reader.counted(), let details = reader.counted() {
      entries.append("\(Array(name).text): \(Array(details.prefix(16)).hex)")
    }
    same(
      entries,
      [
        "withLatestFrom of a: 00000000000000000000000000000002",
        "withLatestFrom of b: 00000000000000000000000000000001",
        "removeDuplicates: ae6697a44c63b64dce3b797eac5450f1",
        "removeDuplicates (number 2): 63e8a9bff47aab154d64d005a44edc7a",
        "distinct: 63e8a9bff47aab154d64d005a44edc7a",
        "scan: e2f5617f256b307c91a3386b40a9a751",
        "debounce: 8f0483b4c225f8de870982c8722e196a",
        "throttle: 8f0483b4c225f8de870982c8722e196a",
        "delay: 00000000000000000000000000000000",
        "collect: 8f0483b4c225f8de870982c8722e196a",
        "dropFirst: 8f0483b4c225f8de870982c8722e196a",
        "prefix: 8f0483b4c225f8de870982c8722e196a",
        "flatMap: 00000000000000000000000000000000",
        "switchToLatest: 8f0483b4c225f8de870982c8722e196a",
      ])
  }

  @Test func aBatchThatIsStoredUnderItsGroupsHashGoesOn() throws {
    let bench = try Bench("t: {from: a, groupBy: .feed, steps: [collect: {count: 2}]}")
    let group = Digest(of: "a").bytes
    let wait = Bytes(sortable: bench.now.unixMicroseconds) + Bytes(sortable: 1)
    let record = Record(Item(kind: "item", id: "old"), feed: "a", plugin: nil, fetchedAt: "")
    let rows: [(part: Int64, key: Bytes, value: Bytes)] = [
      (-8_062_953_084_183_669_364, group, [0] + wait),
      (-8_062_953_084_183_669_362, group, [0, 2]),
      (-8_062_953_084_183_669_361, group + Bytes(sortable: 0), record.stored),
      (-8_062_953_084_183_669_360, wait, group),
    ]
    for (part, key, value) in rows {
      let owner = Owner(subject: UInt64(bitPattern: -7_993_758_519_051_521_715), part: UInt64(bitPattern: part))
      bench.bufferedStore.put(owner, key, Row(value))
    }
    for value in 1...3 {
      try bench.restart()
      bench.send(JSON(value))
    }
    try bench.expect("[.data.items[].id]", [["old", "1"], ["2", "3"]])
  }

  @Test func theRowsOfTheFirstReleaseAreReadAsTheyAre() throws {
    let bench = try Bench("")
    let ungrouped = Bytes(repeating: 0, count: 16)
    var names = Bytes()
    for name in ["prefix", "prefix (number 2)"] {
      names.append(counted: name.utf8)
      names.append(counted: ungrouped)
    }
    bench.bufferedStore.put(index, Bytes("t".utf8), Row(names))
    // Each of the two steps has passed one record.
    for part: Int64 in [-8_131_472_192_291_539_829, -3_245_120_755_501_076_597] {
      let owner = Owner(subject: UInt64(bitPattern: -7_993_758_519_051_521_715), part: UInt64(bitPattern: part))
      bench.bufferedStore.put(owner, ungrouped, Row([2]))
    }
    try bench.edit("t: {from: a, steps: [prefix: 3, print, prefix: 2]}")
    bench.send(1, 2, 3)
    try bench.expect(".id", ["1"])
    same(bench.notices.current.map { $0.contains("t: {") }, [true, true])
  }
}
