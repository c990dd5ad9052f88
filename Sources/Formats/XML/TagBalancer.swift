/// Works out the end tags that a sloppy feed lacks, so that a tag left open affects nothing beyond its own entry.
struct TagBalancer {
  private let maxDepth: Int
  private var open: [String] = []
  /// For each name in lower case, its indexes in `open`. This saves a search at each stray end tag.
  private var places: [String: [Int]] = [:]

  init(maxDepth: Int) { self.maxDepth = maxDepth }

  /// The elements to close before this one opens, innermost first.
  mutating func open(_ name: String, isEmpty: Bool) throws(FormatError) -> [String] {
    guard !isEmpty else { return [] }
    let key = name.lowercased()
    var closed: [String] = []
    if key == "item" || key == "entry" {
      closed = close(name)
      closed += closeElementsBeforeEntries()
    } else if key == "p" || key == "li", open.last == name {
      closed = close(name)
    }
    guard open.count < maxDepth else { throw .tooDeep(maxDepth) }
    places[key, default: []].append(open.count)
    open.append(name)
    return closed
  }

  /// The elements that this end tag closes, innermost first; none if it is a stray.
  mutating func close(_ name: String) -> [String] {
    places[name.lowercased()]?.last.map { close(from: $0) } ?? []
  }

  /// An entry belongs directly in the channel or the root. Any other element that is still open would hide it.
  private mutating func closeElementsBeforeEntries() -> [String] {
    guard !open.isEmpty, places["item"]?.last == nil, places["entry"]?.last == nil else { return [] }
    return close(from: (places["channel"]?.last ?? 0) + 1)
  }

  private mutating func close(from place: Int) -> [String] {
    let closed = Array(open[place...].reversed())
    for name in closed { places[name.lowercased()]?.removeLast() }
    open.removeLast(closed.count)
    return closed
  }
}

extension FormatError {
  static func tooDeep(_ maxDepth: Int) -> FormatError {
    FormatError("the XML is nested deeper than \(maxDepth) levels", isLimit: true)
  }
}
