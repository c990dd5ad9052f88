import Platform
import Testing

struct LineSplitterTests {
  @Test func blankLinesArePassedOnRequestHoweverTheBytesAreCut() {
    let text = Bytes("one\r\n\r\n \n\ntwo\n".utf8)
    for size in 1...text.count {
      var splitter = LineSplitter(keepsBlankLines: true)
      let lines = stride(from: 0, to: text.count, by: size).flatMap {
        splitter.lines(adding: Bytes(text[$0...].prefix(size)), limit: 5)
      }
      #expect(lines.map { $0.bytes?.text } == ["one", "", " ", "", "two"])
      #expect(splitter.finish() == nil)
    }
  }

  @Test func aLineIsKnownToBeTooLongBeforeItEnds() {
    var splitter = LineSplitter()
    #expect(splitter.lines(adding: Bytes("12345".utf8), limit: 5).isEmpty)
    #expect(splitter.unfinishedLength == 5)
    #expect(splitter.lines(adding: Bytes("6".utf8), limit: 5).isEmpty)
    #expect(splitter.unfinishedLength == nil)
  }
}
