import Platform

/// Cuts `text/event-stream` into events, by the rules of the HTML standard. It holds at most one event, of a bounded size.
struct EventParser {
  struct Event: Equatable {
    var type = "message"
    /// From the event's own `id` line. An empty one takes back the id of earlier events.
    var id: String?
    /// Its `data` lines, joined by line feeds.
    var data = Bytes()
    /// Whether it passed the limit. Its data is then dropped.
    var isTooLong = false
  }

  private static let byteOrderMark: Bytes = [0xEF, 0xBB, 0xBF]
  /// What a line may have besides its value.
  private static let roomForName = 16

  /// The milliseconds of the last `retry` line.
  private(set) var retry: Int?

  private let limit: Int
  private var splitter = LineSplitter(keepsBlankLines: true)
  private var event = Event()
  private var hasData = false
  private var isAfterCarriageReturn = false

  init(limit: Int) { self.limit = min(limit, .max - Self.roomForName) }

  /// The events that `piece` completes. An event that the stream breaks off is never given.
  mutating func events(adding piece: Bytes) -> [Event] {
    let text = withLineFeeds(piece)
    return splitter.lines(adding: text, limit: limit + Self.roomForName).compactMap { take($0) }
  }

  /// A line may end in CR, LF or both.
  private mutating func withLineFeeds(_ piece: Bytes) -> Bytes {
    guard isAfterCarriageReturn || piece.firstIndex(ofRun: [0x0D]) != nil else { return piece }
    return piece.compactMap { byte in
      let wasAfterCarriageReturn = exchange(&isAfterCarriageReturn, with: byte == 0x0D)
      return byte == 0x0D ? .newline : byte == .newline && wasAfterCarriageReturn ? nil : byte
    }
  }

  private mutating func take(_ line: LineSplitter.Line) -> Event? {
    guard var bytes = line.bytes?[...] else {
      dropData()
      return nil
    }
    if line.number == 1, bytes.starts(with: Self.byteOrderMark) { bytes = bytes.dropFirst(Self.byteOrderMark.count) }
    guard !bytes.isEmpty else {
      let whole = exchange(&event, with: Event())
      return exchange(&hasData, with: false) || whole.id != nil ? whole : nil
    }
    let name = bytes.prefix { $0 != UInt8(ascii: ":") }
    var value = bytes[name.endIndex...].dropFirst()
    if value.first == 0x20 { value = value.dropFirst() }
    switch String(decoding: name, as: UTF8.self) {
    case "data": add(data: value)
    case "event": event.type = value.isEmpty ? Event().type : Bytes(value).text
    case "id" where !value.contains(0): event.id = Bytes(value).text
    case "retry" where value.allSatisfy(\.isASCIIDigit): retry = Int(Bytes(value).text) ?? retry
    default: break
    }
    return nil
  }

  private mutating func add(data line: ArraySlice<UInt8>) {
    guard !event.isTooLong else { return }
    if exchange(&hasData, with: true) { event.data.append(.newline) }
    event.data += line
    if event.data.count > limit { dropData() }
  }

  private mutating func dropData() {
    hasData = true
    event.data = []
    event.isTooLong = true
  }
}
