/// Copies a mapping from the text that is being parsed into a `PackedJSON`.
///
/// It gives up on all that is large, unusual or wrong: a repeated or escaped key, bad UTF-8, `NaN`, a mistake. The parser
/// then reads that mapping in the usual way, so repairs and messages exist only there.
struct JSONPacker {
  private typealias Token = PackedJSON.Token

  private let tokens: UnsafeMutableBufferPointer<Token>
  private let text: UnsafeMutableRawBufferPointer
  private var tokenCount = 0
  private var textCount = 0
  /// Where the mappings start that were open when packing gave up, the outermost last.
  /// They are not tried again, or deep nesting would have the same bytes read many times.
  private var refused: [Int] = []

  /// The caller must call `deallocate`.
  init(forTextOf size: Int) {
    tokens = .allocate(capacity: min(size, PackedJSON.mostTokens))
    text = .allocate(byteCount: min(size, PackedJSON.mostBytes), alignment: 1)
  }

  func deallocate() {
    tokens.deallocate()
    text.deallocate()
  }

  /// Packs the mapping at the scanner's place and moves past it. Nil, with the scanner unmoved, if it cannot.
  mutating func pack(from scanner: inout JSONScanner, levelsLeft: Int) -> JSONObject? {
    if refused.last == scanner.place {
      refused.removeLast()
      return nil
    }
    var ahead = scanner
    tokenCount = 0
    textCount = 0
    guard copyValue(&ahead, levelsLeft: levelsLeft) else {
      refused.removeLast()
      return nil
    }
    scanner = ahead
    let packed = PackedJSON(
      tokens: UnsafeBufferPointer(rebasing: tokens[..<tokenCount]),
      text: UnsafeRawBufferPointer(rebasing: text[..<textCount]))
    return JSONObject(packed: packed, token: 0)
  }

  private mutating func copyValue(_ scanner: inout JSONScanner, levelsLeft: Int) -> Bool {
    scanner.skipSpace()
    let start = scanner.place
    let index = tokenCount
    let textStart = textCount
    var count = 0
    var kind: Token.Kind?
    if index < tokens.count {
      tokenCount &+= 1
      switch scanner.byte {
      case UInt8(ascii: "\""): kind = copyText(&scanner)
      case UInt8(ascii: "{"): if copyMembers(&scanner, levelsLeft: levelsLeft &- 1, count: &count) { kind = .object }
      case UInt8(ascii: "["): if copyElements(&scanner, levelsLeft: levelsLeft &- 1, count: &count) { kind = .array }
      default:
        kind =
          scanner.take(word: "null")
          ? .null
          : scanner.take(word: "true")
            ? .true : scanner.take(word: "false") ? .false : (try? scanner.skipNumber()) != nil ? .number : nil
        if !append(scanner.bytes(from: start)) { kind = nil }
      }
    }
    guard let kind else {
      if start < scanner.bytes.count, scanner.bytes[start] == UInt8(ascii: "{") { refused.append(start) }
      return false
    }
    tokens[index] = Token(
      start: UInt16(truncatingIfNeeded: textStart), end: UInt16(truncatingIfNeeded: textCount),
      next: UInt16(truncatingIfNeeded: tokenCount), kind: kind, count: UInt8(truncatingIfNeeded: count))
    return true
  }

  private mutating func copyElements(_ scanner: inout JSONScanner, levelsLeft: Int, count: inout Int) -> Bool {
    guard levelsLeft >= 0, copy("[", &scanner) else { return false }
    if copy("]", &scanner) { return true }
    repeat {
      count &+= 1
      guard count <= PackedJSON.mostChildren, copyValue(&scanner, levelsLeft: levelsLeft) else { return false }
    } while copy(",", &scanner)
    return copy("]", &scanner)
  }

  private mutating func copyMembers(_ scanner: inout JSONScanner, levelsLeft: Int, count: inout Int) -> Bool {
    guard levelsLeft >= 0, copy("{", &scanner) else { return false }
    if copy("}", &scanner) { return true }
    let firstKey = tokenCount
    // One bit for each key so far, so that only a few keys need to be compared with the earlier ones.
    var keyBits: UInt64 = 0
    repeat {
      count &+= 1
      let index = tokenCount
      scanner.skipSpace()
      guard count <= PackedJSON.mostChildren, scanner.byte == UInt8(ascii: "\""), copyValue(&scanner, levelsLeft: 0),
        tokens[index].kind == .plainText
      else { return false }
      let key = json(at: index)
      let bit = UInt64(1) &<< UInt64(truncatingIfNeeded: key.count &* 7 &+ Int(key[1]) &* 3 &+ Int(key[key.count &- 2]))
      if keyBits & bit != 0, isRepeated(keyAt: index, firstKey: firstKey) { return false }
      keyBits |= bit
      guard copy(":", &scanner), copyValue(&scanner, levelsLeft: levelsLeft) else { return false }
    } while copy(",", &scanner)
    return copy("}", &scanner)
  }

  private func isRepeated(keyAt index: Int, firstKey: Int) -> Bool {
    var earlier = firstKey
    while earlier < index {
      if json(at: earlier).hasSameBytes(as: json(at: index)) { return true }
      earlier = Int(tokens[earlier + 1].next)
    }
    return false
  }

  private mutating func copyText(_ scanner: inout JSONScanner) -> Token.Kind? {
    let start = scanner.place
    var kind = Token.Kind.plainText
    var isASCII = true
    scanner.place &+= 1
    while true {
      let run = PlainRun(in: scanner.bytes, from: scanner.place)
      scanner.place = run.end
      isASCII = isASCII && run.isASCII
      if scanner.take("\"") {
        let json = scanner.bytes(from: start)
        return (isASCII || json.isValidUTF8) && append(json) ? kind : nil
      }
      // These escapes are spelled as `JSONWriter` spells them.
      guard scanner.take("\\"),
        scanner.take("n") || scanner.take("\"") || scanner.take("\\") || scanner.take("r")
          || scanner.take("t")
      else { break }
      kind = .escapedText
    }
    // A service may escape what we do not, such as `\/` or `\u00e9`, so such text is written anew.
    scanner.place = start
    guard let unescaped = try? scanner.string(), unescaped.utf8.count < text.count else { return nil }
    var writer = JSONWriter(capacity: scanner.place - start + 16)
    writer.write(.string(unescaped))
    return writer.withBytes { json in
      append(json) ? (json.count == unescaped.utf8.count + 2 ? .plainText : .escapedText) : nil
    }
  }

  @inline(__always) private mutating func copy(_ mark: Unicode.Scalar, _ scanner: inout JSONScanner) -> Bool {
    guard textCount < text.count, scanner.takeAfterSpace(mark) else { return false }
    text[textCount] = UInt8(ascii: mark)
    textCount &+= 1
    return true
  }

  @inline(__always) private mutating func append(_ bytes: UnsafeRawBufferPointer) -> Bool {
    guard bytes.count <= text.count &- textCount, let source = bytes.baseAddress else { return false }
    (text.baseAddress.unsafelyUnwrapped + textCount).copyMemory(from: source, byteCount: bytes.count)
    textCount &+= bytes.count
    return true
  }

  @inline(__always) private func json(at index: Int) -> UnsafeRawBufferPointer {
    UnsafeRawBufferPointer(rebasing: text[Int(tokens[index].start)..<Int(tokens[index].end)])
  }
}

extension UnsafeRawBufferPointer {
  fileprivate var isValidUTF8: Bool { (try? UTF8Span(validating: assumingMemoryBound(to: UInt8.self).span)) != nil }
}
