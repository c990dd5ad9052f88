import Platform
import Testing

@testable import Store

struct LatestEntriesTests {
  let latest = LatestEntries()

  private func commit(seq: Int, megabytes: Int) {
    latest.add([("a", Bytes(repeating: UInt8(seq), count: megabytes << 20))], through: seq, time: 0)
  }

  /// The first byte of the entry, if it is still in memory.
  private func read(seq: Int) -> UInt8? { latest.entries(through: seq, count: 1)?.first?.body.first }

  @Test func theNewestCommitStaysWhateverItsSizeUntilItHasBeenRead() {
    commit(seq: 1, megabytes: 1)
    commit(seq: 2, megabytes: 20)
    #expect([read(seq: 1), read(seq: 2), read(seq: 2)] == [nil, 2, nil])
  }

  @Test func olderCommitsStayOnlyWithinTheLimit() {
    commit(seq: 1, megabytes: 20)
    for seq in 2...4 { commit(seq: seq, megabytes: 5) }
    #expect((1...4).map(read) == [nil, nil, 3, 4])
  }
}
