import Formats
import JSONValue
import Reading
import Testing

private let labelled: [(body: String, type: String?, name: String?, format: Format)] = [
  (#"{"a":1}"#, "text/html", nil, .json), ("[1]", "text/csv", nil, .json), ("[]", "application/xml", nil, .json),
  ("42", nil, nil, .json), ("42", "text/plain", nil, .text), ("1.2.3", nil, nil, .text),
  ("{\"a\":1}\n{\"a\":2}\n", "application/json", nil, .json),
  (#"{"a":1}"#, nil, "a.yaml", .json), ("[{a: 1}]", nil, "a.yaml", .yaml), ("a: 1", "application/yaml", nil, .yaml),
  ("a,b\n1,2", nil, "a.xlsx", .csv),
  (#"{"a":1}"#, "application/x-ndjson", nil, .ndjson), (#"{"a":1}"#, "application/json", "a.jsonl", .ndjson),
  ("", nil, nil, .ndjson), ("<a><b>1</b></a>", nil, nil, .xml), ("<rates/>", "text/html", nil, .xml),
  ("a\n1", "text/plain", "http://127.0.0.1/a.CSV?v=1.2", .csv), ("a;b\n1;2", "application/octet-stream", nil, .csv),
  ("Hello, world\nBye, world", nil, nil, .text), ("[INFO] up\n[INFO] down", nil, nil, .text),
  ("[2026-03-01] up", nil, "a.log", .text),
]

@Test func theContentWinsOverAWrongLabel() throws {
  for (body, type, name, format) in labelled {
    #expect(try Document(body.bytes, contentType: type, name: name).format == format, "\(body)")
  }
}

@Test func whatIsNotDataNeverPassesForIt() {
  let bodies: [(body: String, type: String?, message: String)] = [
    ("<!DOCTYPE html><title>Hotel\n Wi-Fi</title>", nil, #"this is a web page ("Hotel Wi-Fi")"#),
    ("<?xml version='1.0'?><!-- x --><html><body/></html>", "text/csv", "this is a web page"),
    ("<p>Sign in</p>", "text/html", "this is a web page"), ("Sign in first", "text/html", "this is a web page"),
    ("", "application/json", "expected JSON, but the body is empty"), ("Busy", "application/json", "bad JSON"),
    (#"[{"a":1},{"a"#, "text/plain", "bad JSON"), ("[1, 2", nil, "bad JSON"),
    ("[\n{\"a\":1}\n,\n{\"a\":2}\n", nil, "bad JSON"), ("{\"a\":1}\nWarning: slow", "application/json", "bad JSON"),
    ("Busy", "application/x-ndjson", "bad JSON"), ("Busy", "application/xml", "expected XML"),
    ("PK\u{3}\u{4}sheet", "text/csv", "the zip file is cut off"),
    ("GIF89a\u{0}\u{0}\u{1}\u{2}", "text/csv", "this is binary data"),
  ]
  for (body, type, message) in bodies {
    #expect(read(body.bytes, type: type).hasPrefix("error: " + message), "\(body)")
  }
}

@Test func aWebPageIsReadOnlyAsText() {
  for format in Format.allCases {
    #expect(read("<html/>".bytes, as: format).hasPrefix(format == .text ? #""<html/>""# : "error: this is a web page"))
  }
}

@Test func eachBadLineCostsThatLineAndIsCounted() throws {
  let document = try Document(("1\r\n\r\n{\n2\n" + "x\n" * 150).bytes, format: .ndjson)
  #expect(document.value == [1, 2])
  #expect(document.faults.first?.description.hasSuffix("at line 3, column 2") == true)
  #expect(document.faults.count == 151)
  #expect(read("{\"a\":\n{\"a\":2}\n{\"a\":3}".bytes) == #"[{"a":2},{"a":3}]"#)
}

@Test func jsonIsUTF8UnlessSomethingSaysOtherwise() {
  #expect(read("[\"caf\u{E9}\"]".rawBytes) == "[\"caf\u{FFFD}\"]")
  #expect(read("[\"caf\u{E9}\"]".rawBytes, type: "application/json; charset=ISO-8859-1") == #"["café"]"#)
  #expect(read(#"["café"]"#.utf16BigEndian) == #"["café"]"#)
  #expect(read(("[" * 300).bytes).hasPrefix("limit: "))
}

@Test func jsonValuesOneAfterAnotherAreAList() {
  let pretty = "{\n  \"a\": [\n    1\n  ]\n}\n{\n  \"a\": 2\n}\n"
  for name in [nil, "a.json", "a.ndjson"] { #expect(read(pretty.bytes, name: name) == #"[{"a":[1]},{"a":2}]"#) }
  #expect(read(#"{"a":1}{"a":2}"#.bytes, as: .json) == #"[{"a":1},{"a":2}]"#)
  for broken in [String(pretty.dropLast(3)), #"{"a":1} 2"#, "1 {}"] {
    #expect(read(broken.bytes, name: "a.json").hasPrefix("error: bad JSON"), "\(broken)")
  }
}

@Test func nanAndInfinityAreReadInsideAValue() {
  let largest = "1.7976931348623157e+308"
  #expect(read("[NaN, Infinity, -Infinity, -1]".bytes) == "[null,\(largest),-\(largest),-1]")
  #expect(read("NaN".bytes) == #""NaN""#)
}

@Test func yamlIsReadAsData() {
  let texts = [
    ("a: ${HOME}\nb: '{{ 1 }}'\nc: !Ref x\n\t\nd: 012", #"{"a":"${HOME}","b":"{{ 1 }}","c":"x","d":12}"#),
    ("---\na: 1\n---\na: 2\n", #"[{"a":1},{"a":2}]"#),
    ("a: 1\na: 2", "error: bad YAML at line 2, column 1: repeated key 'a'; it is also on line 1"),
    ("a:\n\u{A0}\u{A0}b: 1", "error: bad YAML at line 2, column 1: this is a no-break space; type a plain one"),
  ]
  for (text, value) in texts { #expect(read(text.bytes, as: .yaml) == value) }
  let swelling = "a0: &a0 [x]\n" + (1...9).map { "a\($0): &a\($0) [\("*a\($0 - 1)," * 10)]\n" }.joined()
  for text in [swelling, "[" * 200] { #expect(read(text.bytes, as: .yaml).hasPrefix("limit: ")) }
}

@Test func charsetDecidesOverAllButAByteOrderMark() {
  let russian: JSON = ["charset": "windows-1251"]
  #expect(rows("{\"a\":\"\u{E0}\"}".rawBytes, russian, type: "application/json; charset=utf-8") == [["a": "а"]])
  #expect(rows("<?xml version='1.0' encoding='koi8-r'?><a>\u{E0}</a>".rawBytes, russian) == [["a": "а"]])
  #expect(rows("\u{FEFF}{\"a\":\"é\"}".bytes, russian) == [["a": "é"]])
  #expect(rows([], ["charset": "koi9"]).string?.hasPrefix("charset: 'koi9' is not a known character set") == true)
}

@Test func aLongTitleIsCutBetweenWords() {
  let message = read("<html><title>\("word " * 18)secret-0123456789</title>".bytes)
  #expect(message.contains("word…") && !message.contains("secret"))
}

@Test func aJSONListThatIsLabelledNDJSONIsNotSilentlyOneItem() throws {
  #expect(rows("[\n{\"a\":1},\n{\"a\":2}\n]".bytes, name: "a.ndjson") == [["a": 1], ["a": 2]])
  #expect(try page(#"[{"a":1},{"a":2}]"#.bytes, name: "a.ndjson").warnings.first?.contains("set format: json") == true)
}
