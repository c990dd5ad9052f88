import Formats
import JSONValue
import Reading
import TestSupport
import Testing

@Test func anElementIsItsTextOrAMapping() {
  let xml = #"<r xmlns:n="u" k="1"> x <a>1</a><n:b/><a n:k="2"> 2 </a><a><![CDATA[<&>]]></a></r>"#
  #expect(
    read(xml.bytes)
      == ##"{"r":{"@k":"1","a":["1",{"@n:k":"2","#text":"2"},"<&>"],"n:b":"","#text":"x","#fullText":"x 1 2 <&>"}}"##)
}

@Test func sloppyTextIsRepairedAndSoundTextIsKept() {
  let texts = [
    ("AT&T &amp; ?a=1&copy=2 &lt;", "AT&T & ?a=1&copy=2 <"), ("caf&eacute;&hellip; &nope;", "café… &nope;"),
    ("a\u{B}\u{FFFF}b&#0;&#x1B;c", "abc"), ("&#146;&#55357;&#56832;&#x110000;", "’😀\u{FFFD}"),
    ("1 < 2 ]]> &#60;b&#62;", "1 < 2 ]]> <b>"), ("<![CDATA[&amp; \u{1}&x]]>", "&amp; &x"),
    ("a<!-- -- & -->b<?do a > b?>c", "abc"), ("a\r\nb\rc", #"a\nb\nc"#),
  ]
  for (text, value) in texts { #expect(read("\n <?xml version='1.0'?><r>\(text)</r>".bytes) == #"{"r":"\#(value)"}"#) }
  #expect(read(#"<r a='"<&>"'><x:y/></r>"#.bytes) == #"{"r":{"@a":"\"<&>\"","x:y":""}}"#)
}

@Test func brokenStructureIsAnErrorThatNamesItsLine() {
  #expect(read("<?xml version='1.0'?>\n<!--\n-->\n<r><a></r>".bytes).hasPrefix("error: bad XML at line 4: "))
  #expect(read("<r/><r/>".bytes).hasPrefix("error: bad XML at line 1: "))
}

@Test func noPartOfADocumentPassesForTheWhole() {
  let xml = #"<rss><item a="1"><![CDATA[x]]><br>&amp;</item><!-- c --><item/></rss>"#.bytes
  #expect((try? XMLElement(parsing: xml, maxDepth: 9, forgiving: true))?.children.count == 2)
  for count in 0..<xml.count {
    #expect((try? XMLElement(parsing: Array(xml[..<count]), maxDepth: 9, forgiving: true)) == nil, "\(count) bytes")
  }
}

@Test func onlyEntitiesThatTheDocumentSpellsOutAreExpanded() throws {
  let folder = try TemporaryFolder()
  let (text, dtd) = (try folder.write("text", "private"), try folder.write("dtd", "<!ENTITY far 'private'>"))
  let xml = """
    <!DOCTYPE r SYSTEM "\(dtd)" [<!-- it's ] --><!ENTITY out SYSTEM "\(text)"><!ENTITY % p SYSTEM "\(dtd)">%p;
    <!ENTITY co 'Acme "A"'><!ENTITY both "<b>&co;</b>">]><r a="&co;">&out;&far;&both;</r>
    """
  #expect(
    read(xml.bytes) == ##"{"r":{"@a":"Acme \"A\"","b":"Acme \"A\"","#text":"&far;","#fullText":"&far;Acme \"A\""}}"##)
  withExtendedLifetime(folder) {}
}

@Test func documentsPastALimitAreRefused() {
  let laughs = (1...12).map { "<!ENTITY e\($0) '\("&e\($0 - 1);" * 10)'>" }.joined()
  let documents = [
    "<!DOCTYPE r [<!ENTITY e0 '\("ha" * 500)'>\(laughs)]><r>&e12;</r>", "<!DOCTYPE r [<!ENTITY a '&a;'>]><r b='&a;'/>",
    "<r>" * 257 + "</r>" * 257, "<r \((0...512).map { "a\($0)='' " }.joined())/>",
    "<r \((0...256).map { "xmlns:a\($0)='u' " }.joined())/>", "<r>\((0...50_000).map { "<a\($0)/>" }.joined())</r>",
  ]
  for xml in documents { #expect(read(xml.bytes).hasPrefix("limit: "), "\(xml.prefix(40))") }
  #expect(read(("<r>" * 256 + "</r>" * 256).bytes).hasPrefix(#"{"r":{"r":"#))
}

@Test func mixedContentIsReadInOrderAndKeepsItsFormerID() throws {
  let xml = "<r><i><title>A <b>good</b> day</title></i><i><title>Plain</title></i></r>"
  let items = try page(xml.bytes, ["items": ".r.i"]).items
  #expect(items.map(\.title) == ["A good day", "Plain"])
  let former = try page(##"[{"title":{"b":"good","#text":"A  day"}}]"##.bytes).items[0]
  #expect(items[0].id == former.id && items[0].formerReading == former && items[1].formerReading == nil)
}

@Test func deepMixedContentDoesNotRepeatItsTextOnEveryLevel() {
  #expect(read(("<a>x" * 200 + "y" * 10_000 + "</a>" * 200).bytes).count < 120_000)
}

@Test func namedListsAreListsWithOneElementOrNone() {
  func found(_ xml: String, _ items: JSON) -> JSON {
    rows(xml.bytes, ["xml": ["lists": ["i", "tag"]], "items": items])
  }
  for items: JSON in [".r.all.i", ".r.all.i[]"] {
    #expect(found("<r><all><i><n:tag>a</n:tag><b>1</b></i></all></r>", items) == [["n:tag": ["a"], "b": "1"]])
    for empty in ["<r><all/></r>", "<r><all count='0'/></r>"] { #expect(found(empty, items) == []) }
    for other in ["<error/>", "<r><error/></r>", "<r><all>Busy</all></r>"] {
      #expect(found(other, items).string?.hasPrefix("items: ") == true, "\(other)")
    }
  }
}
