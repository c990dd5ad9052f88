import HTML
import JSONValue
import Platform
import TestSupport
import Testing

@Suite struct HTMLTests {
  private static let page = """
    <html id=root lang=en-GB><ul id=list>
      <li id=a class="tea  new" data-n=1><a id=link href="/a.pdf" rel="Next nofollow">A</a>
      <li id=b class=teapot lang=de><!-- nothing --><span id=none></span>
      <li id=c class="md:wide tea" title='say "x"'><b id=bold><i id=inner>C</i></b>
    </ul><dl id=terms><dt id=t1><dd id=d1><dt id=t2><dt id=t3><dd id=d2></dl>
    <fieldset id=set disabled><input id=off></fieldset><input id=on type=checkbox checked>
    <template><li id=unused></template><svg id=svg viewBox="0 0 1 1"><linearGradient id=shade /></svg>
    """

  private func document(_ html: String) throws -> HTMLDocument { try HTMLDocument.parse(Bytes(html.utf8)) }

  @Test(arguments: [
    ("LI", "a b c"), (".tea", "a c"), ("li.tea.new", "a"), ("#b, #a, li", "a b c"), (#".md\:wide"#, "c"),
    (#"#\61 "#, "a"), ("ul i", "inner"), ("ul > i", ""), ("li>b>*", "inner"), ("dt+dd", "d1 d2"), ("#d1 ~ dt", "t2 t3"),
    ("[data-n]", "a"), ("[data-n=1]", "a"), ("[class~=new]", "a"), ("[class^=tea]", "a b"), ("[href$='.pdf']", "link"),
    ("[class*=pot]", "b"), ("[class*='']", ""), ("[lang|=en]", "root"), ("[rel~=next]", "link"), ("[id=A]", ""),
    ("[id=A i]", "a"), (#"[title="say \"x\""]"#, "c"), ("[viewBox] > linearGradient", "shade"), (":root", "root"),
    ("li:first-child", "a"), ("li:last-child", "c"), ("ul :only-child", "link none bold inner"),
    ("dl :nth-child(2n + 1)", "t1 t2 d2"), ("dl :nth-child(even)", "d1 t3"), ("dl :nth-child(-n+2)", "t1 d1"),
    ("dl :nth-last-child(2)", "t3"), ("dl :nth-of-type(2)", "t2 d2"), ("dl :last-of-type", "t3 d2"),
    ("dl :nth-last-of-type(n+3)", "t1"), ("dl:only-of-type", "terms"), ("ul :empty", "none"), (":link", "link"),
    ("a:hover", ""), ("li:lang(en)", "a c"), (":checked", "on"), (":disabled", "set off"), (":enabled", "on"),
    ("li:not(.new, #b)", "c"), ("li:is(#a, :last-child)", "a c"), ("li:has(i)", "c"), ("li:has(> i)", ""),
    ("ul:has(> li b i)", "list"), ("li:has(ul i)", ""), ("dt:has(+ dd)", "t1 t3"), ("dd:has(~ dt)", "d1"),
    ("li:not(:has(a, b))", "b"),
  ])
  func aSelectorMatchesAsInABrowser(selector: String, ids: String) throws {
    let found = try HTMLSearch(document(Self.page)).values(of: CSSQuery(selector + " @id"))
    #expect(found.joined(separator: " ") == ids)
  }

  @Test(arguments: [
    "", "a,", "a >", "> a", "a > > b", "a..b", "#1", "a[", "a[b", "a[b=]", "a['b']", "a[b='c]", "a:nto(b)", "a:not(b",
    "a:not()", "a:nth-child(two)", "a:nth-child(2n+)", "a::text", "a)", "//a", "a @", "a @b c", "@b", "a{}",
    String(repeating: ":not(", count: 40),
  ])
  func aWrongSelectorIsAMistakeOfTheExpression(selector: String) {
    #expect(failure(of: "empty | css(\(JSON.string(selector)))")?.message.contains("is not a CSS selector") == true)
  }

  @Test(arguments: [
    ("<h1> A \n b </h1>c<b>d</b> <i>e</i><br>f", "A b\ncd e\nf"),
    ("a<script>b</script><style>c</style><noscript>d</noscript><p hidden>e</p><!-- f -->g", "ag"),
    ("<table><tr><td>a<td>b<tr><th>c</table>", "a b\nc"), ("<pre>a  b\n\nc</pre>d\ne", "a b\nc\nd e"),
    ("a&nbsp; b\u{1B}c &euro;&copy\0!", "a b c €©!"), ("<p><b>a<p>b</b></x>c<li>d<li>e", "a\nbc\nd\ne"),
  ])
  func textIsWhatAReaderSees(html: String, text: String) throws {
    #expect(try document(html).text(of: HTMLDocument.root, inLines: true) == text)
  }

  @Test func anElementThatIsTakenOutCountsForNothing() throws {
    let whole = try document("<ul><li class=ad><b>x</b><li>a<i class=ad>y</i>b<li>c</ul>")
    let search = try HTMLSearch(whole.removing(HTMLSearch(whole).elements(matching: CSSSelector(".ad, b"))))
    #expect(try search.values(of: CSSQuery("li:first-child, li:first-child + li")) == ["ab", "c"])
  }

  @Test func cssGivesTextsAttributesAndTheSourceOfScripts() {
    expectOutcomes(
      #"""
      "<p>a <b>b</b><p>c" | css("p") ⟹ "a b" "c"
      "<a name=x></a><a HREF='?a&amp;b'>" | css("a @href") ⟹ "?a&b"
      "<script>[1,  \"<b>&amp;\"]</script>" | css("script") | fromjson ⟹ [1,"<b>&amp;"]
      "<tr><td>a<td>b" | css("td:last-child") ⟹ "b"
      "<b>a</b><i>b</i>" | css("i", "b") ⟹ "b" "a"
      [null, "" | css("p")] ⟹ []
      7 | css("p") ⟹ error: number (7) cannot be searched, as it is not a string of HTML
      "<div>" * 100000 | css("p")? ⟹ limit: the page's elements are nested more than 256 deep
      """#)
  }

  private static let hostile: [(html: String, reason: String)] = [
    ("<a " + String(repeating: "b ", count: 100_000) + ">", "more than 1000 attributes"),
    (String(repeating: "&nGt;", count: 20_000), "tangled"),
    (String(repeating: "<form><div></form>", count: 200), "nested more than 256 deep"),
    ("<p><b a='" + String(repeating: "x", count: 1 << 20) + "'>" + String(repeating: "<p>x", count: 9000), "tangled"),
  ]

  @Test(arguments: hostile.indices)
  func aHostilePageIsRefused(number: Int) {
    let (html, reason) = Self.hostile[number]
    let error = #expect(throws: HTMLError.self) { try document(html) }
    #expect(error?.isLimit == true && error?.description.contains(reason) == true)
  }

  @Test func manyTextsInARowAreNotCopiedAgainAndAgain() throws {
    let text = try document(String(repeating: "abcdefgh</x>", count: 20_000)).text(of: HTMLDocument.root)
    #expect(text.utf8.count == 160_000)
  }

  @Test func itemsWithinEachOtherCannotMultiplyAPage() throws {
    let nested = String(repeating: "<div>", count: 200) + "<script>" + String(repeating: "x", count: 1 << 20)
    let error = #expect(throws: HTMLError.self) { try HTMLSearch(document(nested)).values(of: CSSQuery("div")) }
    #expect(error?.isLimit == true)
  }

  @Test func noDamagedPageOrSelectorCrashes() throws {
    var random = SeededRandom(seed: 1)
    let source = Bytes(#"ul > li.tea:not([a$="b" i]):nth-child(2n+1), dt:has(+ dd) ~ * @id"#.utf8)
    var matches = 0
    for _ in 0..<400 {
      let search = HTMLSearch(try document(random.mutated(Bytes(Self.page.utf8)).text))
      _ = search.document.text(of: HTMLDocument.root, inLines: true)
      for selector in [source, random.mutated(source)] {
        guard let query = try? CSSQuery(selector.text) else { continue }
        matches += try search.values(of: query).count
      }
    }
    #expect(matches > 1000)
  }
}
