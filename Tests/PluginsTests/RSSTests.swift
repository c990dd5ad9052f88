import Platform
import PluginKit
import PluginTesting
import RSSPlugin
import TestSupport
import Testing

@Test(arguments: ["harbour.rss", "garden.atom", "weather.rdf", "sloppy.rss"])
func aDamagedFeedGivesSoundItemsOrADecodingError(sample: String) throws {
  let feed = try Files.read("\(projectRoot)/Plugins/RSS/cases/\(sample)")
  let tester = try PluginTester(RSS.self, options: ["url": "http://127.0.0.1/feed"])
  var (random, reply, read) = (SeededRandom(seed: feed.count), ScriptedReply(text: ""), 0)
  for _ in 0..<200 {
    reply.body = random.mutated(feed)
    let outcome = tester.poll([reply])
    #expect(outcome.completion == .finished || outcome.failure?.kind == .decoding, "\(reply.body.text)")
    #expect(outcome.items.allSatisfy { !$0.id.isEmpty && $0.url?.contains(":") != false }, "\(reply.body.text)")
    if !outcome.items.isEmpty { read += 1 }
  }
  #expect((50..<200).contains(read), "the damage should leave some feeds readable, and not others")
}

@Test func entriesWithoutAGuidKeepTheirOwnIdsAsTheFeedMoves() throws {
  func ids(_ titles: [String], link: String) throws -> [String] {
    let entries = titles.map { "<item><title>\($0)</title>\(link)</item>" }.joined()
    return try PluginTester(RSS.self, options: ["url": "http://127.0.0.1/feed"])
      .poll([ScriptedReply(text: "<rss><channel>\(entries)</channel></rss>")]).items.map(\.id)
  }
  for link in ["", "<link>/</link>"] {
    let (before, after) = (try ids(["b", "a"], link: link), try ids(["c", "b"], link: link))
    #expect(Set(before + after).count == 3 && before.first == after.last)
  }
}

private func poll(_ body: String, _ options: JSONObject = [:]) throws -> [Item] {
  var options = options
  options["url"] = "http://127.0.0.1/feed"
  return try PluginTester(RSS.self, options: .object(options)).poll([ScriptedReply(text: body)]).items
}

private func rss(_ entries: [String], head: String = "") -> String {
  "<rss><channel>\(head)\(entries.map { "<item>\($0)</item>" }.joined())</channel></rss>"
}

@Test func everyEmptyEntryIsReported() throws {
  let body = rss(Array(repeating: "", count: 150))
  let outcome = try PluginTester(RSS.self, options: ["url": "http://127.0.0.1/feed"]).poll([ScriptedReply(text: body)])
  #expect(outcome.pages.flatMap(\.errors).count == 150)
}

@Test func entriesThatShareAGuidOrALinkHaveIDsThatLeadBackToEachOther() throws {
  let kinds = [
    "<guid>g</guid><link>/DAY</link>", "<guid>g</guid><link>/</link><title>DAY</title>",
    "<link>/</link><title>Notice</title><pubDate>DAY Mar 2026</pubDate>",
    "<guid>g</guid><description>DAY</description>", "<link>/</link><title>DAY</title>",
  ]
  for kind in kinds {
    let entries = ["1", "2", "3"].map {
      kind.split(separator: "DAY", omittingEmptySubsequences: false).joined(separator: $0)
    }
    let all = try poll(rss(entries))
    let alone = try poll(rss([entries[2]]))[0]
    #expect(try Set(all.map(\.id)).count == 3 && poll(rss(Array(entries[1...])))[1].id == all[2].id, "\(kind)")
    #expect(alone.otherIDs?().contains(OtherID(all[2].id, needsSameContent: true)) == true, "\(kind)")
    #expect(all[2].otherIDs?().contains(OtherID(alone.id, needsSameContent: true)) == true, "\(kind)")
  }
}

@Test func anIDThatIsAWebAddressMayHaveHadTheOtherScheme() throws {
  let item = try poll(rss(["<guid>https://127.0.0.1/1</guid>"]))[0]
  #expect(item.otherIDs?().last == OtherID("http://127.0.0.1/1", needsSameContent: false))
}

@Test func onlyATimeOfUpdateIsUnwatched() throws {
  let dates = ["<updated>2026-03-01</updated>", "<published>2026-03-01</published>"]
  let feed = "<feed>\(dates.map { "<entry><id>\($0.count)</id>\($0)</entry>" }.joined())</feed>"
  for options: JSONObject in [[:], ["fields": ["title": ".id"]]] {
    let items = try poll(feed, options)
    #expect(items.map(\.ignoresDateChanges) == [true, false])
  }
}

@Test func sloppyStructureHidesNoEntry() throws {
  let whole = rss(["<guid>1</guid>", "<guid>2</guid>"])
  let feeds = [
    rss(["<guid>1</guid>", "<guid>2</guid>"], head: "<image><itunes:category text='A'>"), String(whole.dropLast(6)),
    "<feed><author><entry><id>1</id></entry><entry><id>2</id></entry></feed>",
    "<r:rss xmlns:r='u'><r:channel><r:item><r:guid>1</r:guid></r:item><r:item><r:guid>2</r:guid></r:item></r:channel></r:rss>",
  ]
  for feed in feeds { #expect(try poll(feed).map(\.id) == ["1", "2"], "\(feed)") }
  #expect(try poll(String(whole.dropLast(7))) == [])
}

@Test func aCorrectedEntryKeepsItsIDAndItsFormerReading() throws {
  let formula = "<math><semantics><mi>x</mi><annotation>\\x</annotation></semantics></math>"
  let entry = """
    <title>T</title><pubDate>1970-01-01T00:00:00+01:00</pubDate><source><author>Pier</author></source>
    <description><![CDATA[So \(formula) in Vec<T>]]></description>
    """
  let item = try poll(rss([entry], head: "<managingEditor>Desk</managingEditor>"))[0]
  #expect(item.summary == "So x in Vec<T>" && item.author == "Pier" && item.publishedAt == nil)
  let former = try #require(item.formerReading)
  #expect(former.summary == "So <math><semantics><mi>x<annotation>\\x in Vec<T>" && former.author == "Desk")
  #expect(former.publishedAt?.unixSeconds == -3600)
  // The id is made of the title and the date as it was read before, and not of the text.
  #expect(try poll(rss(["<title>T</title><pubDate>1969-12-31T23:00:00Z</pubDate>"]))[0].id == item.id)
}
