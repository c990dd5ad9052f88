/// The path of a file, or of a URL without its query.
package struct FileName: Sendable {
  private let path: Substring

  package init(_ pathOrURL: String) {
    let mayBeURL = pathOrURL.utf8.contains(UInt8(ascii: ":"))
    let queryStart = pathOrURL.utf8.firstIndex { $0 == UInt8(ascii: "?") || $0 == UInt8(ascii: "#") }
    path = pathOrURL[..<((mayBeURL ? queryStart : nil) ?? pathOrURL.endIndex)]
  }

  /// What follows the last dot, in lower case. The ending of a compressor does not count, so `a.csv.gz` gives `csv`.
  package var ending: String? {
    var rest = path
    while let dot = rest.utf8.lastIndex(of: UInt8(ascii: ".")) {
      let ending = rest[rest.utf8.index(after: dot)...].lowercased()
      guard Compression.endings.contains(ending) else { return ending }
      rest = rest[..<dot]
    }
    return nil
  }
}
