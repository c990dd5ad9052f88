import CXML
import Glibc
import Platform

/// Turns text in any character set into UTF-8.
package enum CharacterSets {
  /// Returns valid UTF-8 without a BOM. A BOM decides, then the header, then the document's declaration. A declared
  /// set in which the bytes are not valid is passed over.
  package static func utf8(_ bytes: Bytes, contentType: String? = nil) -> Bytes {
    if let marked = byOpeningBytes(bytes) { return UTF8Repair.mended(marked) }
    let claims = [contentType.flatMap { MediaType($0).charset }, declaration(in: bytes)].compactMap { $0 }
    var damaged: Bytes?
    for claim in claims {
      guard let result = convert(bytes, claimed: claim) else { continue }
      if result.isClean { return result.utf8 }
      damaged = damaged ?? result.utf8
    }
    if UTF8Repair.isValid(bytes) { return bytes }
    return damaged ?? (UTF8Repair.isMostlyValid(bytes) ? UTF8Repair.mended(bytes) : windows1252(bytes))
  }

  /// Reads the bytes in the set that the user has named, unless they start with a BOM. Invalid bytes become U+FFFD.
  package static func utf8(_ bytes: Bytes, charset: String) -> Bytes {
    byByteOrderMark(bytes).map(UTF8Repair.mended) ?? transcode(bytes[...], from: charset)?.utf8 ?? bytes
  }

  /// Whether the system's iconv knows a set of this name.
  package static func isKnown(_ charset: String) -> Bool {
    !charset.isEmpty && !charset.contains("/") && transcode([], from: charset) != nil
  }

  /// Converts JSON, which is UTF-8 unless a BOM or the header says otherwise. In that usual case the bytes are neither
  /// checked nor copied, and the JSON parser replaces invalid ones.
  package static func utf8(ofJSON bytes: Bytes, contentType: String?) -> Bytes {
    if let marked = byOpeningBytes(bytes) { return marked }
    guard let claim = contentType.flatMap({ MediaType($0).charset }), claim != "utf-8" else { return bytes }
    return convert(bytes, claimed: claim)?.utf8 ?? bytes
  }

  private static func byByteOrderMark(_ bytes: Bytes) -> Bytes? {
    if bytes.starts(with: [0xEF, 0xBB, 0xBF]) { return Bytes(bytes[3...]) }
    for (mark, name) in marks where bytes.starts(with: mark) {
      return transcode(bytes[mark.count...], from: name)?.utf8
    }
    return nil
  }

  /// Converts by a BOM, or by the zeros that UTF-16 and UTF-32 have around ASCII. Returns nil if there is neither.
  private static func byOpeningBytes(_ bytes: Bytes) -> Bytes? {
    if let marked = byByteOrderMark(bytes) { return marked }
    let head = bytes.prefix(256)
    guard head.count >= 4, head.contains(0) else { return nil }
    let zeros = (0..<4).map { offset in stride(from: offset, to: head.count, by: 4).count { head[$0] == 0 } }
    let even = zeros[0] + zeros[2]
    let odd = zeros[1] + zeros[3]
    let quarter = head.count / 4
    if zeros[0] == 0, zeros[2] >= quarter, zeros[3] >= quarter { return transcode(bytes[...], from: "UTF-32LE")?.utf8 }
    if zeros[3] == 0, zeros[0] >= quarter, zeros[1] >= quarter { return transcode(bytes[...], from: "UTF-32BE")?.utf8 }
    guard max(even, odd) * 2 > quarter, min(even, odd) * 8 < max(even, odd), max(even, odd) > 1 else { return nil }
    return transcode(bytes[...], from: odd > even ? "UTF-16LE" : "UTF-16BE")?.utf8
  }

  private static func declaration(in bytes: Bytes) -> String? {
    TextCursor.reading(Bytes(bytes.prefix(1024))) { cursor in
      cursor.skipSpace()
      guard cursor.isAt("<") else { return nil }
      var page = cursor
      if cursor.take(through: "<?xml") != nil, var inside = cursor.take(through: ">").map(TextCursor.init) {
        return inside.take(through: "encoding") == nil ? nil : inside.takeCharsetName()
      }
      guard page.take(through: "<meta") != nil, page.take(through: "charset") != nil else { return nil }
      return page.takeCharsetName()
    }
  }

  /// Returns nil if the set is unknown, or if the bytes cannot be in it.
  private static func convert(_ bytes: Bytes, claimed claim: String) -> (utf8: Bytes, isClean: Bool)? {
    let name = claim.filter { $0.isLetter || $0.isNumber }
    if name == "utf8" { return UTF8Repair.isValid(bytes) ? (bytes, true) : nil }
    if ["utf16", "utf32", "ucs", "unicode"].contains(where: name.hasPrefix) {
      // Programs that build text in UTF-16 declare that, and then send UTF-8.
      guard bytes.contains(0) || (bytes.first != UInt8(ascii: "<") && !UTF8Repair.isValid(bytes)) else { return nil }
      return transcode(bytes[...], from: claim)
    }
    // Text in a set of single bytes is almost never valid UTF-8 by chance.
    let isSingleByte = ["iso8859", "windows125", "cp125", "latin", "koi8", "usascii", "ascii"].contains(
      where: name.hasPrefix)
    if isSingleByte, UTF8Repair.isValid(bytes) { return (bytes, true) }
    if name == "usascii" || name == "ascii" { return nil }
    if ["iso88591", "latin1", "windows1252", "cp1252"].contains(name) { return (windows1252(bytes), true) }
    return transcode(bytes[...], from: supersets[name] ?? claim)
  }

  private static func windows1252(_ bytes: Bytes) -> Bytes {
    var utf8 = Bytes()
    utf8.reserveCapacity(bytes.count + bytes.count / 8)
    for byte in bytes {
      if byte < 0x80 { utf8.append(byte) } else { utf8 += CharacterReference.windows1252(byte).utf8 }
    }
    return utf8
  }

  private static func transcode(_ bytes: ArraySlice<UInt8>, from name: String) -> (utf8: Bytes, isClean: Bool)? {
    guard let converter = iconv_open("UTF-8", name), Int(bitPattern: converter) != -1 else { return nil }
    defer { iconv_close(converter) }
    let unit = name.uppercased().hasPrefix("UTF-16") ? 2 : name.uppercased().hasPrefix("UTF-32") ? 4 : 1
    var utf8 = Bytes()
    var isClean = true
    withUnsafeTemporaryAllocation(of: CChar.self, capacity: 1 << 16) { chunk in
      bytes.withUnsafeBytes { raw in
        var source = UnsafeMutablePointer(mutating: raw.baseAddress?.assumingMemoryBound(to: CChar.self))
        var left = raw.count
        while true {
          var target = chunk.baseAddress
          var room = chunk.count
          let isLast = left == 0
          // iconv may hold back a letter in case an accent follows. A last call without input releases it.
          if isLast { source = nil }
          let isStuck = iconv(converter, &source, &left, &target, &room) == -1 && errno != E2BIG
          utf8 += UnsafeRawBufferPointer(start: chunk.baseAddress, count: chunk.count - room)
          if isLast { return }
          guard isStuck else { continue }
          isClean = false
          utf8 += "\u{FFFD}".utf8
          source = source?.advanced(by: min(unit, left))
          left -= min(unit, left)
        }
      }
    }
    return (UTF8Repair.mended(utf8), isClean)
  }

  private static let marks: [(Bytes, String)] = [
    ([0xFF, 0xFE, 0, 0], "UTF-32LE"), ([0, 0, 0xFE, 0xFF], "UTF-32BE"), ([0xFF, 0xFE], "UTF-16LE"),
    ([0xFE, 0xFF], "UTF-16BE"),
  ]

  /// Browsers read these names as a larger set, so servers send text of that set under them.
  private static let supersets = [
    "gb2312": "GB18030", "gbk": "GB18030", "xgbk": "GB18030", "shiftjis": "CP932", "sjis": "CP932", "xsjis": "CP932",
    "euckr": "CP949", "ksc56011987": "CP949", "big5": "BIG5-HKSCS", "iso88599": "CP1254", "tis620": "CP874",
    "iso885911": "CP874", "windows874": "CP874", "iso88598i": "ISO-8859-8", "xmacroman": "MACINTOSH",
    "win1251": "CP1251",
  ]
}
