import Configuration
import Testing

struct FeedLinkTests {
  private func feed(_ name: String, _ keys: String = "") -> String {
    "  \(name): {plugin: web, with: {url: 'http://127.0.0.1/a'}, \(keys)}\n"
  }

  /// The messages without their places.
  private func messages(_ text: String) throws -> [String] {
    try Workspace().messages("feeds:\n" + text).split(separator: "\n").map { String($0.drop { $0 != " " }.dropFirst()) }
  }

  @Test func aParentMustBeAFeedOrAStream() throws {
    #expect(try messages(feed("repos") + feed("b", "forEach: {from: repos}, every: never")) == [])
    #expect(
      try messages(feed("repos") + feed("b", "forEach: {from: repo}"))
        == ["no feed, input or stream is named 'repo'; did you mean 'repos'?"])
    #expect(
      try messages(feed("b", "forEach: {from: errors}")) == ["'from' takes a feed or a stream, and 'errors' is neither"]
    )
    #expect(try messages(feed("a") + feed("b", "forEach: {from: a, file: x}")) == ["give 'file' or 'from', not both"])
  }

  @Test func aCycleIsReportedOnceWithItsNames() throws {
    let start = "the feed takes its values from itself, in a cycle: "
    #expect(try messages(feed("a", "forEach: {from: a}")) == [start + "a → a"])
    #expect(try messages(feed("a", "forEach: {from: b}") + feed("b", "forEach: {from: a}")) == [start + "a → b → a"])
    #expect(try messages(feed("a", "forEach: {from: s}") + "streams: {s: {from: a}}") == [start + "a → s → a"])
    #expect(
      try messages(feed("a", "forEach: {from: s}") + "streams: {s: {from: errors}}") == [start + "a → s → errors → a"])
  }

  @Test func aFormerNameMustBeFree() throws {
    #expect(try messages(feed("a") + feed("b", "was: a")) == ["'a' is still in use, so it cannot be a former name"])
    #expect(try messages(feed("a", "was: x") + feed("b", "was: x")) == ["the feed 'a' was 'x' already"])
    #expect(try messages(feed("a", "was: x") + "defaults: {was: y}") == ["'was' belongs to one feed"])
  }
}
