import Platform
import PluginKit
import TestSupport
import Testing

private let names = "name\nAnn\n".bytes
private let ann: JSON = [["name": "Ann"]]

@Test func aPackedFileHasTheFormatOfItsInnerName() {
  #expect(rows(gzipped(names), name: "http://127.0.0.1/a.csv.gz?v=1") == ann)
  #expect(rows(gzipped(gzipped(names)), type: "text/csv") == ann)
  #expect(rows(gzipped(tarred(["./out/a.csv": names])), name: "a.tgz") == ann)
  #expect(rows(zipped(["out/": [], "out/año.csv.gz": gzipped(names), "__MACOSX/out/._a.csv": [0]])) == ann)
  #expect(rows(gzipped([])) == [])
}

@Test func textThatOnlyStartsLikeAPackedFileIsText() {
  for text in ["BZh9 is a code", " " * 256 + "mustard"] { #expect(rows(text.bytes) == [["value": .string(text)]]) }
}

@Test func membersAreReadInOrderOfNameEachAsItsOwnFile() throws {
  let files: KeyValuePairs = [
    "b/é.json": #"{"rows":[{"id":2}]}"#.bytes, "README": "Hello".bytes, "a.json": #"{"rows":{"id":1}}"#.bytes,
  ]
  for archive in [zipped(files), tarred(files)] {
    #expect(rows(archive, ["member": "*.json", "items": ".rows"]) == [["id": 1], ["id": 2]])
    #expect(rows(archive, ["member": "é.json", "items": ".rows"]) == [["id": 2]])
    #expect(try page(archive, ["member": "*.json"]).items.map(\.id) == ["a.json", "b/é.json"])
    #expect(rows(archive) == "the archive holds 3 files; set member to choose among README, a.json, b/é.json")
    #expect(
      rows(archive, ["member": "*.csv"]) == "member '*.csv' matches no file; the archive holds README, a.json, b/é.json"
    )
    #expect(rows(archive, ["member": "*", "format": "json"]).string?.hasPrefix("README: bad JSON") == true)
  }
  #expect(rows(names, ["member": "*"]) == "member is set, but this is not a zip or tar archive")
}

@Test func noPartOfAPackedFilePassesForTheWhole() {
  let files: KeyValuePairs = ["a.csv": names, "b.csv": names]
  let packed: [(Bytes, JSON, cuts: [Int])] = [
    (gzipped(names), ["format": "csv"], Array(3..<gzipped(names).count)),
    (zipped(files), ["member": "*"], Array(1..<zipped(files).count)),
    (tarred(files), ["member": "*"], [512, 520, 1024, 1100, 1536, 2048]),
  ]
  for (bytes, options, cuts) in packed {
    #expect(rows(bytes, options).array?.isEmpty == false)
    for cut in cuts { #expect(rows(Bytes(bytes[..<cut]), options).string != nil, "\(cut) bytes with \(options)") }
  }
}

@Test func aGzipFileMustMatchItsChecksumAndMayHaveSeveralMembersAndPadding() {
  var damaged = gzipped("name\nAnn\n".bytes)
  damaged[damaged.count - 10] = UInt8(ascii: "a")
  #expect(rows(damaged, ["format": "csv"]) == "the gzip file is damaged (incorrect data check)")
  let members = gzipped("name\nAnn\n".bytes) + gzipped("Bo\n".bytes)
  #expect(rows(members + [0, 0, 0], ["format": "csv"]) == [["name": "Ann"], ["name": "Bo"]])
  for cut in gzipped("name\nAnn\n".bytes).count + 1..<members.count {
    #expect(rows(Bytes(members[..<cut]), ["format": "csv"]) == "the gzip file is cut off")
  }
}

@Test func theLimitIsForAllThatIsUnpacked() throws {
  let table = ("name\n" + "Ann\n" * 1000).bytes
  let zip = zipped(["a.csv": table, "b.csv": table])
  #expect(try page(zip, ["member": "a.csv"], bodySize: 5000).items.count == 1000)
  #expect(throws: FetchError(.limit, "unpacked, it is larger than limits.bodySize (5000 bytes)")) {
    try page(zip, ["member": "*"], bodySize: 5000)
  }
  #expect(try page(gzipped(tarred(["a.csv": table])), bodySize: 6000).items.count == 1000)
  #expect(throws: FetchError(.limit, "the file is compressed more than 3 times over")) {
    try page(gzipped(gzipped(gzipped(gzipped(names)))))
  }
}
