import Platform

// These write the formats without compressing, which takes no library.

package func gzipped(_ content: Bytes) -> Bytes {
  let header: Bytes = [0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 3, 1]
  return header + little(2, content.count, ~content.count) + content + little(4, crc32(content), content.count)
}

package func zipped(_ files: KeyValuePairs<String, Bytes>) -> Bytes {
  var entries = Bytes()
  var directory = Bytes()
  for (name, content) in files {
    let sizes = little(4, crc32(content), content.count, content.count) + little(2, name.utf8.count, 0)
    let description = little(2, 20, 0x800, 0, 0, 0x21) + sizes
    directory += [0x50, 0x4B, 1, 2, 20, 0] + description
    directory += little(2, 0, 0, 0) + little(4, 0, entries.count) + Bytes(name.utf8)
    entries += [0x50, 0x4B, 3, 4] + description + Bytes(name.utf8) + content
  }
  let end = little(2, 0, 0, files.count, files.count) + little(4, directory.count, entries.count) + little(2, 0)
  return entries + directory + [0x50, 0x4B, 5, 6] + end
}

package func tarred(_ files: KeyValuePairs<String, Bytes>) -> Bytes {
  var tar = Bytes()
  for (name, content) in files {
    var header = Bytes(repeating: 0, count: 512)
    func put(_ text: String, at offset: Int) {
      header.replaceSubrange(offset..<offset + text.utf8.count, with: text.utf8)
    }
    put(name, at: 0)
    put("644", at: 100)
    put(String(content.count, radix: 8), at: 124)
    put("        0", at: 148)
    put("ustar\u{0}00", at: 257)
    put(String(header.reduce(0) { $0 + Int($1) }, radix: 8) + "\u{0}", at: 148)
    tar += header + content + Bytes(repeating: 0, count: -content.count & 511)
  }
  return tar + Bytes(repeating: 0, count: 1024)
}

/// A workbook with the sheets `North` and `South`. Its styles are: 0 a number, 1 a day, 2 a day and time, 3 a time,
/// 4 a duration, and 5 a number with words around it.
package func workbook(_ north: String, south: String = "", properties: String = "") -> Bytes {
  let formats = ["d/m/yy\\ h:mm", "[h]:mm", "[Red]0.0&quot; days&quot;"].enumerated().map {
    "<numFmt numFmtId='\(164 + $0)' formatCode='\($1)'/>"
  }
  let styles = [0, 14, 164, 20, 165, 166].map { "<xf numFmtId='\($0)'/>" }
  let links = [("worksheet", "n.xml"), ("worksheet", "/xl/s.xml"), ("sharedStrings", "t.xml"), ("styles", "f.xml")]
    .enumerated().map { "<Relationship Id='r\($0)' Type='x/\($1.0)' Target='\($1.1)'/>" }
  let sheets = "<sheets><sheet name='North' r:id='r0'/><sheet name='South' r:id='r1'/></sheets>"
  let strings = "<si><t>a</t></si><si><r><t>Two </t></r><r><t>fonts_x000D_</t></r><rPh><t>x</t></rPh></si>"
  return zipped([
    "xl/workbook.xml": Bytes("<workbook xmlns:r='r'>\(properties)\(sheets)</workbook>".utf8),
    "xl/_rels/workbook.xml.rels": Bytes("<Relationships>\(links.joined())</Relationships>".utf8),
    "xl/n.xml": Bytes("<worksheet><sheetData>\(north)</sheetData></worksheet>".utf8),
    "xl/s.xml": Bytes("<worksheet><sheetData>\(south)</sheetData></worksheet>".utf8),
    "xl/t.xml": Bytes("<sst>\(strings)</sst>".utf8),
    "xl/f.xml": Bytes(
      "<styleSheet><numFmts>\(formats.joined())</numFmts><cellXfs>\(styles.joined())</cellXfs></styleSheet>".utf8),
  ])
}

/// Each number in `size` bytes, the lowest first.
private func little(_ size: Int, _ numbers: Int...) -> Bytes {
  numbers.flatMap { number in (0..<size).map { UInt8(truncatingIfNeeded: number >> ($0 * 8)) } }
}

private func crc32(_ bytes: Bytes) -> Int {
  var sum = UInt32.max
  for byte in bytes {
    sum ^= UInt32(byte)
    for _ in 0..<8 { sum = sum & 1 == 1 ? (sum >> 1) ^ 0xEDB8_8320 : sum >> 1 }
  }
  return Int(~sum)
}
