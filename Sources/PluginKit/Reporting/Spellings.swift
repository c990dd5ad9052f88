import Hashing
import Platform

/// The ways in which secrets may be written, all searched for in one pass, however many they are.
struct Spellings: Sendable {
  /// A spelling is found by this many of its first bytes, so none is shorter.
  static let shortest = MemoryLayout<UInt64>.size

  private(set) var spellings: Set<Bytes> = []
  /// Whether any is made of digits, and so may come back as a number.
  private(set) var hasNumbers = false
  /// For each opening, which is the first eight bytes, the lengths of the spellings that have it, the longest first.
  private var lengths: [UInt64: [Int]] = [:]
  /// One bit for the hash of each opening. Nearly every place in a text is ruled out by it, without a look-up.
  private var sieve = [UInt64](repeating: 0, count: 1 << 10)

  var count: Int { spellings.count }
  var isEmpty: Bool { spellings.isEmpty }

  func contains(_ spelling: Bytes) -> Bool { spellings.contains(spelling) }

  /// A secret as it is, and as JSON, a URL, a form or HTML would escape it.
  static func of(_ secret: String) -> Set<Bytes> {
    let plain = Bytes(secret.utf8)
    guard WebAddress.encode(secret) != secret else { return [plain] }
    let inJSON = Bytes(JSON.string(secret).serialized.dropFirst().dropLast())
    let inASCII = inJSON.text.utf16.flatMap { unit in
      unit < 0x80 ? [UInt8(unit)] : Bytes(("\\u" + [UInt8(unit >> 8), UInt8(unit & 0xFF)].hex).utf8)
    }
    let inURLs = [true, false].flatMap { isUpper in
      var whole = Bytes()
      whole.append(percentEncoding: plain, inUpperCase: isUpper, keeping: \.isUnreserved)
      return [whole, whole.replacing(isUpper ? "%2F" : "%2f", by: "/"), whole.replacing("%20", by: "+")]
    }
    let inHTML = plain.replacing("&", by: "&amp;").replacing("<", by: "&lt;").replacing(">", by: "&gt;")
    return Set([plain, inJSON, inJSON.replacing("/", by: "\\/"), inASCII, inHTML] + inURLs)
  }

  mutating func insert(_ spelling: Bytes) {
    guard let opening = Self.opening(of: spelling), spellings.insert(spelling).inserted else { return }
    hasNumbers = hasNumbers || spelling.allSatisfy(\.isASCIIDigit)
    lengths[opening] = Set(lengths[opening, default: []] + [spelling.count]).sorted(by: >)
    let (word, bit) = Self.placeInSieve(opening)
    sieve[word] |= bit
  }

  mutating func remove(_ spelling: Bytes) {
    spellings.remove(spelling)
    // A removed spelling stays in `lengths` and the sieve, so rebuild them once they are mostly stale.
    guard lengths.count > spellings.count * 2 + 64 else { return }
    let kept = spellings
    self = Spellings()
    for spelling in kept { insert(spelling) }
  }

  /// Where the first spelling stands from `start` on; the longest, of those that begin there.
  func firstRange(in text: UnsafeRawBufferPointer, from start: Int = 0) -> Range<Int>? {
    guard text.count - start >= Self.shortest else { return nil }
    for place in start...(text.count - Self.shortest) {
      let opening = text.loadUnaligned(fromByteOffset: place, as: UInt64.self)
      let (word, bit) = Self.placeInSieve(opening)
      guard sieve[word] & bit != 0 else { continue }
      for length in lengths[opening] ?? [] where length <= text.count - place {
        if spellings.contains(Bytes(text[place..<place + length])) { return place..<place + length }
      }
    }
    return nil
  }

  func appear(in text: String) -> Bool {
    var text = text
    return text.withUTF8 { firstRange(in: UnsafeRawBufferPointer($0)) != nil }
  }

  func replaced(in bytes: Bytes, by replacement: (Bytes) -> Bytes) -> Bytes {
    guard !spellings.isEmpty else { return bytes }
    var result = Bytes()
    var start = 0
    while let range = bytes.withUnsafeBytes({ firstRange(in: $0, from: start) }) {
      result += bytes[start..<range.lowerBound]
      result += replacement(Bytes(bytes[range]))
      start = range.upperBound
    }
    return start == 0 ? bytes : result + bytes[start...]
  }

  private static func opening(of spelling: Bytes) -> UInt64? {
    spelling.count < shortest ? nil : spelling.withUnsafeBytes { $0.loadUnaligned(as: UInt64.self) }
  }

  private static func placeInSieve(_ opening: UInt64) -> (word: Int, bit: UInt64) {
    let hash = (opening &* 0x9E37_79B9_7F4A_7C15) >> 48
    return (Int(truncatingIfNeeded: hash >> 6), 1 &<< (hash & 63))
  }
}
