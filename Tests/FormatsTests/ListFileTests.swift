import Formats
import JSONValue
import Platform
import Testing

@Test func aListReadsTheSameHoweverItWasSaved() throws {
  let saved: [Bytes] = [
    "Málaga\nLondon,GB\n#swift".bytes, "\u{FEFF}Málaga\r\n\r\nLondon,GB\r\n#swift\r\n".utf16LittleEndian,
    "sep=,\r\nM\u{E1}laga,,\r\n,,\r\n\"London,GB\",,\r\n#swift,,\r\n".rawBytes,
    "```\n# Places\n Málaga\u{A0}\nLondon,GB\nMálaga\n#http://127.0.0.1/old\n#swift\n".bytes,
  ]
  for bytes in saved { #expect(try ListFile(bytes, name: "a.txt").values == ["Málaga", "London,GB", "#swift"]) }
  #expect(try ListFile("My feeds\nURL\nhttp://127.0.0.1/a\n".bytes, name: "a.txt").values == ["http://127.0.0.1/a"])
}

@Test func opmlGivesTheFeedsOfEveryFolder() throws {
  let opml = """
    <opml><body><outline text="Folder"><outline text="R&D" xmlUrl="/1?a=1&b=2&amp;c=3"/></outline>
    <outline text="2" title="Two" xmlurl="/2"/><outline xmlUrl="/2"/></body></opml>
    """
  #expect(
    try ListFile(opml.bytes, name: "a.txt").values == [
      ["url": "/1?a=1&b=2&c=3", "title": "R&D"], ["url": "/2", "title": "Two"],
    ])
  #expect(throws: FormatError("this is XML with the root <rss>, not OPML")) {
    try ListFile("<rss/>".bytes, name: "a.txt").values
  }
}

@Test func aCommentAfterAValueIsCutOffButAHashInAValueStays() throws {
  let text = "http://127.0.0.1/a#top #slow\nOslo\t# north\nC# jobs\nissue #12\n"
  #expect(try ListFile(text.bytes, name: "a.txt").values == ["http://127.0.0.1/a#top", "Oslo", "C# jobs", "issue #12"])
}

@Test func feedAddressesBecomeWebAddresses() throws {
  let text = "feed://127.0.0.1/a\nfeed:https://127.0.0.1/b\nFEED://https://127.0.0.1/c\nfeed:cattle\n"
  #expect(
    try ListFile(text.bytes, name: "a.txt").values == [
      "http://127.0.0.1/a", "https://127.0.0.1/b", "https://127.0.0.1/c", "feed:cattle",
    ])
  let opml = "<opml><outline xmlUrl='feed://127.0.0.1/a'/></opml>"
  #expect(try ListFile(opml.bytes, name: "a.txt").values == [["url": "http://127.0.0.1/a", "title": .null]])
}

@Test func theEndingSaysThatAListIsJSONOrYAML() throws {
  #expect(try ListFile(#"["a", {"id": 2}]"#.bytes, name: "a.JSON").values == ["a", ["id": 2]])
  #expect(try ListFile("- a # first\n- id: 2\n".bytes, name: "a.yml").values == ["a", ["id": 2]])
  #expect(try ListFile("# none yet\n".bytes, name: "a.yaml").values == [])
  #expect(throws: FormatError("expected a list, but the file holds a mapping")) {
    try ListFile("a: 1".bytes, name: "a.yaml")
  }
}

@Test func aListWithSeveralColumnsGetsAWarning() throws {
  let lists = [
    ("url,name\nhttp://127.0.0.1/a,A\n", "a.txt", true), ("A;http://127.0.0.1/a\n", "a.txt", true),
    ("Oslo\tNO\nRome\tIT\n", "a.txt", true), ("Oslo,NO\nRome,IT\n", "a.csv", true),
    ("url,note\nhttp://127.0.0.1/a,new\nhttp://127.0.0.1/b,\n", "a.csv", true),
    ("Oslo,NO\nRome,IT\n", "a.txt", false), ("\"Oslo,NO\",,\n\"Rome,IT\",,\n", "a.csv", false),
    ("url\nhttp://127.0.0.1/?at=1,2\n", "a.txt", false), ("http://127.0.0.1/a\t# slow\n", "a.txt", false),
  ]
  for (text, name, isWarned) in lists {
    #expect(try ListFile(text.bytes, name: name).warnings.count == (isWarned ? 1 : 0), "\(text)")
  }
}
