import Control
import Testing

struct ControlJSONTests {
  /// Nodes of different releases share these rows, so the texts are those that the first release stores.
  @Test func forwardedRequestsAreStoredAsReleased() throws {
    let gone = FetchError(.http, "gone", status: 410)
    let cases: [(any ControlRequest, String)] = [
      (SetRequest(input: "city", value: ["name": "Oslo"]), #"["set","city",{"name":"Oslo"}]"#),
      (SetRequest(input: "city", value: .null), #"["set","city",null]"#),
      (FetchRequest(feed: "a"), #"["fetch","a",null]"#),
      (FetchRequest(feed: "a", each: "Oslo"), #"["fetch","a","Oslo"]"#),
      (SinkErrorReport(sink: "hook", error: gone, parent: nil, each: nil), #"["report","hook","http","gone",410]"#),
      (
        SinkErrorReport(sink: "run", error: FetchError(.plugin, "no"), parent: nil, each: nil),
        #"["report","run","plugin","no",null]"#
      ),
      // What was added since follows the released values, where an older node ignores it.
      (SinkErrorReport(sink: "hook", error: gone, parent: "7", each: 3), #"["report","hook","http","gone",410,"7",3]"#),
      (SinkHealthReport(sink: "hook", isFailing: true, message: "gone"), #"["health","hook",true,"gone"]"#),
    ]
    for (request, text) in cases {
      #expect(request.storedJSON.description == text)
      #expect(try controlRequest(stored: JSON(parsing: text))?.socketJSON == request.socketJSON)
    }
  }

  @Test func aRequestOfALaterReleaseIsLeftAlone() {
    #expect(controlRequest(stored: ["dance", "a"]) == nil)
  }
}
