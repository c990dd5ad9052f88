import Platform

/// Follows only the brackets, commas and quotes of JSON text, to find where a long list can be cut into pieces.
struct JSONOutline {
  struct List {
    /// The offsets of the opening bracket, of the commas between pieces, and of the closing bracket.
    var cuts: [Int]
    /// The commas between the list's own elements.
    var commas = 0

    var range: ClosedRange<Int> { cuts[0]...cuts[cuts.count - 1] }
  }

  private(set) var longestList: List?
  /// Whether the outermost list or mapping has ended.
  private(set) var isClosed = false

  private let levels: Int
  private let pieceSize: Int
  private var openList: List?
  private var depth = 0
  private var isInString = false
  private var followsBackslash = false

  /// - Parameter levels: how many containers are around the lists that count.
  init(levels: Int, pieceSize: Int) {
    self.levels = levels
    self.pieceSize = pieceSize
  }

  /// Takes the next bytes. Returns false if the text is not one value that may have such a list.
  mutating func follow(_ cursor: inout TextCursor, offset: Int) -> Bool {
    while !cursor.isAtEnd {
      if isInString {
        followString(&cursor)
        continue
      }
      let byte = cursor.byte
      let place = offset + cursor.place
      cursor.place += 1
      if depth == 0 {
        if byte == 0x20 || byte == 0x0A || byte == 0x0D || byte == 0x09 { continue }
        guard byte == UInt8(ascii: levels == 0 ? "[" : "{"), !isClosed else { return false }
      }
      switch byte {
      case UInt8(ascii: "\""): isInString = true
      case UInt8(ascii: "["), UInt8(ascii: "{"):
        if depth == levels, byte == UInt8(ascii: "[") { openList = List(cuts: [place]) }
        depth += 1
      case UInt8(ascii: "]"), UInt8(ascii: "}"):
        depth -= 1
        if depth == 0 { isClosed = true }
        guard depth == levels, var list = openList.take() else { break }
        guard byte == UInt8(ascii: "]") else { return false }
        list.cuts.append(place)
        if list.range.count > longestList?.range.count ?? 0 { longestList = list }
      case UInt8(ascii: ",") where depth == levels + 1:
        guard let lastCut = openList?.cuts.last else { break }
        openList?.commas += 1
        if place - lastCut >= pieceSize { openList?.cuts.append(place) }
      default: break
      }
    }
    return true
  }

  private mutating func followString(_ cursor: inout TextCursor) {
    if exchange(&followsBackslash, with: false) {
      cursor.place += 1
      return
    }
    cursor.skipAhead { word, _ in word.equal(to: 0x22) | word.equal(to: 0x5C) }
    cursor.take { $0 != 0x22 && $0 != 0x5C }
    followsBackslash = cursor.take("\\")
    if !followsBackslash, cursor.take("\"") { isInString = false }
  }
}
