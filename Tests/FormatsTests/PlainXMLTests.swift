import Formats
import Platform
import TestSupport
import Testing

private let samples = [
  """
  <?xml version="1.0"?>\r\n<!-- a -->\n<r xmlns="u" xmlns:a='v' xml:lang="en" a:k = 'x\t"&amp;&#10;\r\ny<' k="">
  <a:b xmlns:a="w" a:c="é&eacute;"/><a:b/>text &lt;&#13;&#0; & &nope; ]]> \r\r\n\u{FEFF}<![CDATA[ &amp; <\r]]>
  <c xmlns=""><n:d n:e="1">long enough to be read in words</n:d ><!--\n--><?do it?></c></r>\n
  """,
  "<rss version='2.0'><channel>" + "<item><title>A &amp; B</title><link href='/a?b=1&c=2'/></item>" * 3
    + "</channel></rss>",
]

/// All that a reader can see of an element.
private func described(_ element: XMLElement) -> String {
  func described(_ name: XMLName) -> String { "\(name.prefix ?? "-") \(name.local) \(name.namespace ?? "-")" }
  let parts = ([element] + element.descendants).map { element in
    let attributes = element.attributes.map { "\(described($0.name))=\(Bytes($0.value.utf8))" }
    return "\(described(element.name)) \(attributes) \(element.children.count) \(Bytes(element.untrimmedText.utf8))"
  }
  return parts.joined(separator: "\n") + element.innerHTML()
}

@Test(arguments: samples.indices)
func thePlainScannerGivesTheTreeOfLibxml2OrGivesUp(sample: Int) {
  var random = SeededRandom(seed: sample)
  var scanned = 0
  for round in 0..<3000 {
    let xml = round == 0 ? samples[sample].bytes : random.mutated(samples[sample].bytes).text.bytes
    guard let fast = XMLElement(plain: xml, maxDepth: 4) else { continue }
    scanned += 1
    #expect((try? XMLElement(repairing: xml, maxDepth: 4)).map(described) == described(fast), "\(xml.text)")
  }
  #expect((100..<2900).contains(scanned))
}

@Test func thePlainScannerLeavesUnusualDocumentsToLibxml2() {
  let documents = [
    "<!DOCTYPE r><r/>", "<r a='1' a='2'/>", "<r a='1'b='2'/>", "<r>\u{1}</r>", "<é/>", "<a:b:c/>", "<r xmlns:a=''/>",
    "<r/>x", "<r><a><b/></a></r>",
  ]
  for xml in documents { #expect(XMLElement(plain: xml.bytes, maxDepth: 2) == nil, "\(xml)") }
}
