import Configuration
import Testing

struct YAMLTests {
  private func json(_ text: String) throws -> String { try YAMLNode(parsing: text, path: "a.yaml").json.description }

  @Test func scalarsFollowTheCoreSchema() throws {
    let cases: KeyValuePairs = [
      "[no, on, y, 12:30, 1_000, 2026-03-01]": #"["no","on","y","12:30","1_000","2026-03-01"]"#,
      "[~, null, True, FALSE, 'true', !!str 1]": #"[null,null,true,false,"true","1"]"#,
      "[012, 0o17, 0x1f, +3, .5, 1.10, 0x, 1e, -, .]": #"[12,15,31,3,0.5,1.10,"0x","1e","-","."]"#,
      "123456789012345678901234567890": "123456789012345678901234567890",
      "": "null",
    ]
    for (text, expected) in cases { #expect(try json(text) == expected) }
  }

  @Test func ownKeysBeatMergedOnesAndEarlierMergesBeatLater() throws {
    let text = "x: [&a {p: 1, q: 1}, &b {q: 2, r: 2}]\ny: {<<: [*a, *b], p: 0}"
    #expect(try YAMLNode(parsing: text, path: "a.yaml").json["y"] == ["p": 0, "q": 1, "r": 2])
  }

  @Test func tabsOnEmptyLinesAndBeforeCommentsDoNoHarm() throws {
    #expect(
      try json("a:\n\t\n  b: 1\n  \t\r\n\t# note\n  c: |\n    x\n    \t# kept\n\t")
        == #"{"a":{"b":1,"c":"x\n\t# kept\n"}}"#)
  }

  @Test func aNoBreakSpaceThatChangesTheStructureIsNamed() throws {
    for text in ["a:\n\u{A0}\u{A0}b: 1", "a:\n \u{A0}b: 1", "a:\n  b:\u{A0}1", "a: {b:\u{A0}1}", "a:\n  -\u{A0}1"] {
      let error = #expect(throws: Diagnostics.self) { try json(text) }
      #expect(error?.all.map(\.message) == ["this is a no-break space; type a plain one"], "\(text)")
    }
    #expect(try json("a: Note:\u{A0}5\u{A0}km") == "{\"a\":\"Note:\u{A0}5\u{A0}km\"}")
  }

  @Test func jsonIsYAML() throws {
    let text = "{\n\t\"a\":\"\\ud83d\\uDE00 \\/ \\\\ud83d\",\n\t\"b\": '\\ud83d\\ude00'\n}"
    #expect(try YAMLNode(parsing: text, path: "a.json").json == ["a": "😀 / \\ud83d", "b": "\\ud83d\\ude00"])
  }

  @Test func aFileReadsTheSameHoweverItWasSaved() throws {
    let space = try Workspace()
    let text = "---\r\ninputs:\r\n  city: León\r\n  note: |\r\n    a\r\n    b\r\n"
    let savings: [[UInt8]] = [
      [0xEF, 0xBB, 0xBF] + text.utf8,
      [0xFF, 0xFE] + text.utf16.flatMap { [UInt8($0 & 0xFF), UInt8($0 >> 8)] },
      [0xFE, 0xFF] + text.utf16.flatMap { [UInt8($0 >> 8), UInt8($0 & 0xFF)] },
      text.unicodeScalars.map { UInt8($0.value) },
    ]
    for bytes in savings {
      let inputs = try space.loader.load(path: space.folder.write("plugins.yaml", bytes: bytes)).inputs
      #expect(inputs.map(\.initial) == ["León", "a\nb\n"])
    }
  }

  @Test func slipsOfSyntaxSayWhatToType() throws {
    let template = #"a value with {{ … }} must be quoted here, as in "{{ .title }}""#
    let cases: KeyValuePairs = [
      "inputs:\n\ta: 1": "2:1: a tab cannot indent YAML; use spaces",
      "inputs:\n  a: 1\n\tb: 2": "3:1: a tab cannot indent YAML; use spaces",
      "inputs:\n  a: {{ .b }}": "2:6: \(template)",
      "inputs:\n  a: {{ .b }}/c": "2:6: \(template)",
      "inputs:\n  a: {{ .b[0] | f(\"x\") }}": "2:6: \(template)",
      "inputs: {a: x/{{ .b }}}": "1:15: \(template)",
      "inputs: {a: ${B}}": #"1:13: a value with ${…} must be quoted inside {…} or […], as in "${NAME}""#,
      "inputs:\n  a: */5 * * * *": "2:6: a value that starts with '*' must be quoted",
      "inputs:\n  a: @daily": "2:6: a value that starts with '@' must be quoted",
      "inputs:\n  a: 'open\n  b: 2": "2:6: this quote is never closed",
      "inputs: {a: 1\n": "1:9: this '{' is never closed",
      "inputs:\n  a: 1\n  b:2\n  c: 3": "3:3: expected 'key: value', with a space after the colon",
      "inputs:\n  a: b: c":
        "2:7: mapping values are not allowed in this context; check the indentation, and quote a value that holds ': '",
      "inputs: {a: .b[]}":
        "1:15: did not find expected ',' or '}'; inside {…} or […], quote a value that holds a bracket",
      "inputs:\n  a: 1\n  a: 2": "3:3: repeated key 'a'; it is also on line 2",
      "x-a: &base 1\ninputs: {a: *bsae}": "2:13: no anchor 'bsae' stands above this; did you mean 'base'?",
      "inputs: &a {b: *a}": "1:16: no anchor 'a' stands above this",
      "inputs: {a: !env B}": "1:13: unknown tag '!env'; quote a value that starts with '!'",
      "inputs: {}\n---\nfeeds: {}": "3:1: a second document starts here; remove the '---' above it",
      "inputs:\n  a: \u{1}": "2:6: control characters are not allowed",
      "# nothing": "1:1: the file is empty; `scheduler init` writes a first one",
      "- a": "1:1: expected a mapping, found a list",
    ]
    let space = try Workspace()
    for (text, expected) in cases { #expect(space.messages(text) == expected) }
  }

  @Test func aSmallFileCannotStandForAVastTree() throws {
    let space = try Workspace()
    let wide = (1...12).map { "x-\($0): &l\($0) [\(String(repeating: "*l\($0 - 1), ", count: 9))]\n" }.joined()
    #expect(space.messages("x-0: &l0 a\n" + wide).hasSuffix("aliases expand to more than a million values"))
    let deep = (1...200).map { "x-\($0): &l\($0) [*l\($0 - 1)]\n" }.joined()
    for text in ["x-0: &l0 a\n" + deep, String(repeating: "[", count: 100_000)] {
      #expect(space.messages(text).hasSuffix("values are nested more than 128 deep"))
    }
  }
}
