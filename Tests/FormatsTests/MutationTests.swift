import Formats
import JSONValue
import Platform
import Reading
import TestSupport
import Testing

private let samples: [Bytes] = [
  #"<?xml version="1.0" encoding="latin1"?><!DOCTYPE r [<!ENTITY e "<b>é</b>">]><r a='1'>&e;<![CDATA[x]]>&#233;</r>"#
    .bytes,
  #"<opml><body><outline text="A &amp; B" xmlUrl="/a"/></body></opml>"#.bytes,
  "sep=;\r\nTitle;;\r\nid;name;\r\n1;\"a \"\"b\"\"\r\nc\";\r\n".bytes, "\u{FEFF}id\tname\n1\té\n".utf16LittleEndian,
  "{\"a\":[1,2.5e3,\"\\u00e9\"]}\n{\"b\":null}\n".bytes,
  "<!doctype html><title>A</title><link type='application/rss+xml' href=/a><img src=b>".bytes,
  "- &a {id: 1, t: \"\\ud83d\\ude00\"}\n\t\n- <<: *a\n  b: |\n    x\n".bytes, gzipped("id,name\n1,a\n".bytes),
  zipped(["a.csv": "id,name\n1,a\n".bytes]), tarred(["a.json": "[1]".bytes]),
]

@Test(arguments: samples.indices)
func damagedBytesGiveAValueOrAnErrorAndNeverACrash(sample: Int) {
  var random = SeededRandom(seed: sample)
  var outcomes: Set<Bool> = []
  for _ in 0..<400 {
    let bytes = random.mutated(samples[sample])
    for format in [nil] + Format.allCases {
      let value = try? Document(bytes, format: format).value
      outcomes.insert(value == nil)
      if let value { #expect((try? JSON(parsing: value.serialized)) == value, "\(bytes)") }
    }
    _ = (try? ListFile(bytes, name: "a.txt").values, WebPage(bytes), WebPage.firstImage(in: bytes.text))
  }
  #expect(outcomes == [true, false])
}
