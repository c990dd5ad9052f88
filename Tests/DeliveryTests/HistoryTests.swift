import Control
import Platform
import Store
import TestSupport
import Testing

@testable import Delivery

struct HistoryTests {
  private static let now = Instant(unixSeconds: 1000)

  private static func body(id: String, title: String? = nil, data: JSONObject = [:]) -> Bytes {
    var record = Record(Item(kind: "item", id: id), feed: "feed", plugin: "http", fetchedAt: "")
    record[.title] = JSON(title)
    record[.data] = .object(data)
    return record.journalBody
  }

  /// Reading forwards, in parallel and backwards must all give what a plain filter over the journal gives.
  @Test(arguments: 0..<6) func everyWayOfReadingFindsTheSameRecords(seed: Int) throws {
    var random = SeededRandom(seed: seed)
    let store = try SQLiteStore.temporary()
    let quiet = (0..<20).map { "quiet\($0)" }
    for second in 0..<12 {
      var batch = Batch(time: second * 1000)
      for _ in 0..<random.int(1...150) {
        let stream = random.chance(0.01) ? random.pick(quiet) : random.pick(["a", "b"])
        batch.entries.append((stream, Self.body(id: "\(random.int(1...9))")))
      }
      try store.commit(batch)
    }
    try store.trim(before: random.int(0...5) * 1000, maxBytes: .max, floor: .max, now: 0)
    let journal = try store.read(after: 0, streams: nil, maxBytes: .max).entries
    for streams in [nil, ["a"], Set(quiet.prefix(9)), Set(quiet), []] as [Set<String>?] {
      var request = HistoryRequest()
      let since = random.pick([0, 3, 8])
      request.since = "\(1000 - since)s"
      request.id = random.chance(0.5) ? "7" : nil
      request.before = random.chance(0.5) ? random.int(0...1200) : nil
      request.after = random.chance(0.3) ? random.int(0...500) : nil
      let expected = try journal.filter { entry in
        guard streams?.contains(entry.stream) != false, entry.time >= since * 1000 else { return false }
        guard entry.seq > request.after ?? 0, entry.seq < request.before ?? .max else { return false }
        return try request.id == nil || entry.record()["id"] == "7"
      }.map(\.seq)
      let history = try History(request, of: streams, in: store, now: Self.now)
      var forwards: [Int] = []
      try history.forEachPage(threads: 3) { forwards += $0.map(\.seq) }
      var backwards: [Int] = []
      var before: Int? = .max
      while before != nil {
        let page = try history.lastPage(of: random.pick([1, 20, 300]), before: before)
        backwards = page.entries.map(\.seq) + backwards
        before = page.next
      }
      #expect(forwards == expected && backwards == expected)
    }
  }

  @Test func aSearchLooksAtValuesButNotAtKeysOrOtherFields() throws {
    let body = Self.body(
      id: "secret", title: #"Say "Hi" in C:\Temp"#, data: ["price": 1250, "by": [["city": "ÁVILA"]]])
    let found = ["ávila 125", #""hi""#, #"c:\temp"#, "price", "secret", "http", "hi there", "s.y"].filter { words in
      var request = HistoryRequest()
      request.search = words
      let entry = JournalEntry(seq: 1, stream: "a", time: 0, body: body[...])
      return (try? RecordMatcher(request, now: Self.now))?.matches(entry) == true
    }
    #expect(found == ["ávila 125", #""hi""#, #"c:\temp"#])
  }

  @Test func aWordIsFoundInAnyCaseAtAnyPlace() {
    var random = SeededRandom(seed: 1)
    let letters = ["a", "A", "b", "!", "é", "É", "р", "Р", "а", "日", "\u{1}"]
    for _ in 0..<3000 {
      let word = (0..<random.int(1...3)).map { _ in random.pick(letters) }.joined()
      let text = (0..<random.int(0...30)).map { _ in random.pick(letters) }.joined()
      #expect(SearchWord(word[...]).occurs(in: text) == text.lowercased().holds(word.lowercased()), "\(word) \(text)")
    }
    #expect(SearchWord("ΟΔΟΣ").occurs(in: "η οδος"))
  }
}
