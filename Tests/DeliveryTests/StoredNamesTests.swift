import Configuration
import Platform
import Store
import Testing

@testable import Delivery

/// What earlier releases stored and sent. A change here makes sinks lose their place, or receivers see repeats.
struct StoredNamesTests {
  @Test func theTablesKeepTheirNames() {
    let tables = [SinkRows.cursors, .consumers, .claim, .namesOfLastWrite, .failing].map { $0.owner("out") }
    #expect(tables == (0...4).map { Owner(subject: 0xa409_efa4_185b_7cc4, part: $0) })
    #expect([SinkRows.sinkList, SinkRows.setAside] == (0...1).map { Owner(subject: 0xa325_be39_02f0_5328, part: $0) })
  }

  @Test func theTablesOfRefusalsAndOrdersKeepTheirNamesAndKeys() throws {
    let tables = [SinkRows.refusals, .undeliverable, .undeliverableRecords, .atomFeeds, .wait]
    #expect(tables.map(\.rawValue) == [5, 6, 7, 8, 9])
    #expect([SinkRows.orders, SinkRows.storedNames].map(\.part) == [2, 3])
    let orders = OrderRows(sink: "a", cursorKey: [9], store: try SQLiteStore.temporary())
    #expect(OrderRows.Kind.allCases.map(orders.key) == [[0, 2, 97], [1, 2, 97, 9], [2, 2, 97, 9], [3, 2, 97, 9]])
  }

  @Test func cursorsKeepTheirKeysAndBytes() throws {
    let bench = try Bench()
    let sinks = try [
      bench.sink("s", "type: stdout"), bench.sink("s", "type: file, path: /data/%Y.log"), bench.webhook(),
      bench.sink("s", "type: exec, command: cat"),
    ]
    #expect(sinks.map { Cursor.Scope(of: $0, node: nil).key.text } == ["", "", "", ""])
    #expect(sinks.map { Cursor.Scope(of: $0, node: "n").key.text } == ["n", "n:/data/%Y.log", "", ""])
    let cursor = Cursor.Stored(seq: 3, savedAt: 64, checkpoint: [9])
    #expect(Cursor.Scope.singleMachine.row(cursor) == Row([6, 128, 1, 9]))
    #expect(Cursor.Scope.claimHolder.row(cursor) == Row([6, 128, 1, 9], expires: 2_592_000_064))
  }

  @Test func aRecordKeepsItsIdempotencyKey() throws {
    let bench = try Bench()
    let run = try VirtualRun(bench, [bench.webhook()])
    var batch = Batch(time: 0)
    batch.entries = [
      (
        "a",
        Bytes(
          #""feed":"a","plugin":"values","kind":"item","change":"added","id":"1","fetchedAt":"2026-12-29T10:46:38.361Z","title":null,"url":null,"summary":null,"author":null,"image":null,"publishedAt":null,"tags":[],"data":{"id":1}}"#
            .utf8)
      )
    ]
    try bench.store.commit(batch)
    run.drain()
    #expect(bench.engine.requests.current.map { $0.headers["Idempotency-Key"] } == ["c477991d073278b2e331191117912554"])
  }
}
