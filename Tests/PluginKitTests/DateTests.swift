import Platform
import PluginKit
import TestSupport
import Testing

private let spellings = [
  "2026-03-01T08:12:00Z", "2026-03-01t08:12:00.999999999z", "2026-03-01T09:12:00,5+01:00", "2026-03-01T03:12-0500",
  "2026-03-01 13:42:00 +05:30", " 2026-03-01 08:12:00 UTC\n", "2026-03-01 09:12:00+01", "20260301T081200Z",
  "20260301081200", "2026-W09-7T08:12Z", "2026-060T08:12Z", "2026-03-01T09:12:00+01:00[Europe/Madrid]",
  "2026-03-01 09:12:00 +0100 CET", "Sun, 01 Mar 2026 08:12:00 GMT", "Sun, 1 Mar 26 03:12 EST",
  "Mon,01 MAR 2026 08:12 UT",
  "Sunday, 01-Mar-26 08:12:00 GMT", "Sun Mar  1 08:12:00 2026", "Sun Mar 01 00:12:00 -0800 2026",
  "Sun Mar 01 2026 09:12:00 GMT+0100 (Central European Standard Time)", "1 Mar 2026 13:42 +0530 IST",
  "March 1st, 2026 at 8:12 a.m.", "Feb 28, 2026 10:12\u{202F}PM HST", "Sun, 2026/3/1 - 08:12",
  "01.03.2026 08:12", "28/02/2026 22:12 -1000", "2/28/2026 10:12 pm -10:00", "dom, 01 mar 2026 09:12:00 +0100",
  "1. März 2026 um 09:12 Uhr MEZ", "1 de marzo de 2026, 08:12", "Вс, 01 мар 2026 11:12:00 MSK", "2026年3月1日 08:12",
  "1772352720", "1772352720.5", "1772352720000", "1772352720000000", "1772352720000000000",
  "/Date(1772352720000+0100)/",
]

@Test func everySpellingOfAMomentGivesThatMoment() {
  for text in spellings { #expect(Instant(parsing: text)?.iso8601 == "2026-03-01T08:12:00Z", "\(text)") }
}

@Test func spellingsOfLogsExportsAndPlacesAreReadAndTheirFormerReadingIsKnown() {
  let dates: [(text: String, former: String?)] = [
    ("30/Mar/2026:09:12:00 +0100", nil), ("2026:03:30 08:12:00", nil), ("20260330_081200", nil), ("20260330:0812", nil),
    ("3/30/26 8:12 am", nil), ("30.03.26 08:12", nil), ("202603300812", "1976-06-02T22:41:40Z"),
    ("2026-03-30 10:12 Europe/Paris", nil), ("2026-03-30T17:12[Asia/Tokyo]", nil), ("30 Mar 2026 08:12 Etc/GMT", nil),
    ("March 30, 2026 4:12 AM ET", nil), ("30 Mar 2026 01:12 (PT)", nil),
    ("30 Mar 2026 05:12 AT", "2026-03-30T05:12:00Z"),
  ]
  for (text, former) in dates {
    var corrections = Corrections()
    #expect(
      Instant(.string(text), &corrections)?.iso8601 == "2026-03-30T08:12:00Z" && corrections.wereApplied, "\(text)")
    corrections = Corrections(areOn: false)
    #expect(Instant(.string(text), &corrections)?.iso8601 == former, "\(text)")
  }
  #expect(Instant(parsing: "2026-01-15 13:12 ET")?.iso8601 == "2026-01-15T18:12:00Z")
  for text in ["26/03/30", "2026-03-30 10:12 Europe/Nowhere", "2026-03-30 10:12 Etc//GMT"] {
    #expect(Instant(parsing: text) == nil, "\(text)")
  }
}

@Test func datesAtTheEdgesAreRead() {
  let dates: [(JSON, String)] = [
    ("2024-02-29", "2024-02-29T00:00:00.000Z"), ("2026-02-28T24:00:00Z", "2026-03-01T00:00:00.000Z"),
    ("1 Mar 2026 12:05 AM", "2026-03-01T00:05:00.000Z"), ("mar, 3 nov 98 12:05 pm", "1998-11-03T12:05:00.000Z"),
    ("1969-12-31T23:59:59.25Z", "1969-12-31T23:59:59.250Z"), ("2021-W01-1", "2021-01-04T00:00:00.000Z"),
    (20_260_301, "2026-03-01T00:00:00.000Z"), (1_772_352_720.25, "2026-03-01T08:12:00.250Z"),
    (-86_400, "1969-12-31T00:00:00.000Z"),
  ]
  for (value, time) in dates { #expect(Instant(value)?.description == time, "\(value)") }
}

@Test func whatCanMeanSeveralTimesOrNoneIsNil() {
  let values: [JSON] = [
    "", "soon", "03/04/2026", "03-04-2026", "1/2/26", "2026-02-30", "2026-13-01", "2026-03-01T25:00:00Z", "2026-03",
    "2026",
    "March 2026", "08:12", "1 Mar 2026 08:12 IST", "2026-03-01T08:12:00+25:00", "-0001-11-30T00:00:00-0500",
    "0000-00-00",
    "before 1 March 2026", "1.2.3", "2026-366", 2026, 1e300, true, .null, [1], JSON(Double.nan),
  ]
  for value in values { #expect(Instant(value) == nil, "\(value)") }
}

@Test func aWrittenInstantReadsBack() {
  var random = SeededRandom(seed: 1)
  for _ in 0..<500 {
    let instant = Instant(unixMilliseconds: random.int(-62_135_596_800_000...253_402_300_799_999))
    #expect(Instant(parsing: instant.iso8601Milliseconds) == instant)
  }
}

@Test func damagedDatesNeverCrash() {
  var random = SeededRandom(seed: 2)
  let read = (0..<5000).count { _ in Instant(parsing: random.mutated(Bytes(random.pick(spellings).utf8)).text) != nil }
  #expect((1..<5000).contains(read))
}

@Test func theStandardSpellingsReadAsTheGeneralParserReadsThem() {
  let standard = [
    "2026-03-01T08:12:00Z", "2024-02-29T23:59:60.123456-05:30", "Sun, 01 Mar 2026 08:12:00 GMT",
    "Mar, 31 Dec 1999 00:00:00 +0100",
  ]
  var random = SeededRandom(seed: 3)
  var readable = 0
  for _ in 0..<5000 {
    var bytes = Bytes(random.pick(standard).utf8)
    bytes[random.int(0...bytes.count - 1)] = random.pick(Bytes("0123456789:+- Za".utf8))
    // A space in front keeps the text from the fast way.
    let general = Instant(parsing: " " + bytes.text)
    #expect(Instant(parsing: bytes.text) == general, "\(bytes.text)")
    if general != nil { readable += 1 }
  }
  #expect(readable > 500)
}
