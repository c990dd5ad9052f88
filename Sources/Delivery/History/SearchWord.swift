import Platform

/// A word that is looked for in UTF-8 text, in any letter case.
struct SearchWord: Sendable {
  /// One byte of the word. Whatever the letter's case, the byte equals `value` once the bits of `caseBits` are set.
  private struct Pattern {
    let caseBits: UInt8
    let value: UInt8
  }

  private static let everyByte: UInt64 = 0x0101_0101_0101_0101

  /// Whether JSON writes the word without escapes, so that it can be found in a record that has not been parsed.
  let isPlainInJSON: Bool
  /// For each letter, its spellings. They have the same length.
  private let letters: [[Bytes]]
  private let patterns: [Pattern]
  /// The place of the first letter's last byte. The bytes before it are the same for much of an alphabet.
  private let endOfFirstLetter: Int

  /// - Parameter word: must not be empty.
  init(_ word: Substring) {
    isPlainInJSON = !word.utf8.contains {
      $0 < 0x20 || $0 == 0x7F || $0 == UInt8(ascii: "\"") || $0 == UInt8(ascii: "\\")
    }
    letters = word.unicodeScalars.map(Self.spellings)
    patterns = letters.flatMap(Self.patterns)
    endOfFirstLetter = letters[0][0].count - 1
  }

  func occurs(in text: String) -> Bool {
    var text = text
    return text.withUTF8 { occurs(in: UnsafeRawBufferPointer($0)) }
  }

  /// Tests eight places at once for the first and the last letter, and compares the rest only where both fit.
  func occurs(in text: UnsafeRawBufferPointer) -> Bool {
    guard let base = text.baseAddress else { return false }
    let places = text.count - patterns.count + 1
    let firstBytes = base + endOfFirstLetter
    let lastBytes = base + (patterns.count - 1)
    let firstCaseBits = Self.everyByte &* UInt64(patterns[endOfFirstLetter].caseBits)
    let firstValue = Self.everyByte &* UInt64(patterns[endOfFirstLetter].value)
    let lastCaseBits = Self.everyByte &* UInt64(patterns[patterns.count - 1].caseBits)
    let lastValue = Self.everyByte &* UInt64(patterns[patterns.count - 1].value)
    var place = 0
    while place &+ 8 <= places {
      let first = UInt64(littleEndian: (firstBytes + place).loadUnaligned(as: UInt64.self))
      let last = UInt64(littleEndian: (lastBytes + place).loadUnaligned(as: UInt64.self))
      let differences = ((first | firstCaseBits) ^ firstValue) | ((last | lastCaseBits) ^ lastValue)
      // This sets the top bit of each byte that is zero, and may set that of a few others.
      var candidates = (differences &- 0x0101_0101_0101_0101) & ~differences & 0x8080_8080_8080_8080
      while candidates != 0 {
        if stands(at: place &+ candidates.trailingZeroBitCount / 8, in: text) { return true }
        candidates &= candidates &- 1
      }
      place &+= 8
    }
    while place < places {
      if stands(at: place, in: text) { return true }
      place += 1
    }
    return false
  }

  private func stands(at start: Int, in text: UnsafeRawBufferPointer) -> Bool {
    for offset in patterns.indices where text[start + offset] | patterns[offset].caseBits != patterns[offset].value {
      return false
    }
    var place = start
    for spellings in letters {
      let letter = text[place..<place + spellings[0].count]
      guard spellings.contains(where: { $0.elementsEqual(letter) }) else { return false }
      place += letter.count
    }
    return true
  }

  /// A case that has another length, as `SS` has for `ß`, is left out.
  private static func spellings(of letter: Unicode.Scalar) -> [Bytes] {
    let typed = String(letter)
    let upper = typed.uppercased()
    var cases = [typed, typed.lowercased(), upper, upper.lowercased()]
    // Greek has a second small sigma for the end of a word.
    if upper == "Σ" { cases.append("ς") }
    return cases.filter { $0.unicodeScalars.count == 1 && $0.utf8.count == typed.utf8.count }.map { Bytes($0.utf8) }
  }

  private static func patterns(of spellings: [Bytes]) -> [Pattern] {
    spellings[0].enumerated().map { offset, byte in
      let caseBits = spellings.reduce(UInt8(0)) { $0 | ($1[offset] ^ byte) }
      return Pattern(caseBits: caseBits, value: byte | caseBits)
    }
  }
}
