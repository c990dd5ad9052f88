import Glibc
import Platform

/// The files of one sink: a path for each date, and numbered ones that were rotated by size.
struct FileSeries {
  private enum Piece {
    case byte(UInt8)
    case number(any KeyPath<CivilTime, Int> & Sendable, width: Int)
  }

  private static let numberWidth = 6
  private static let millisecondsInHour = 3_600_000

  private var pieces: [Piece] = []
  private var latest: (hour: Int, path: String)?
  private var lastRotated: (path: String, number: Int)?

  /// `pattern` may hold `%Y %m %d %H`, and `%%` for a `%`.
  init(pattern: String) {
    var rest = Bytes(pattern.utf8)[...]
    while let byte = rest.popFirst() {
      let field: Piece? =
        switch byte == UInt8(ascii: "%") ? rest.first.map(Unicode.Scalar.init) : nil {
        case "Y": .number(\.year, width: 4)
        case "m": .number(\.month, width: 2)
        case "d": .number(\.day, width: 2)
        case "H": .number(\.hour, width: 2)
        case "%": .byte(byte)
        default: nil
        }
      if field != nil { rest.removeFirst() }
      pieces.append(field ?? .byte(byte))
    }
  }

  /// The file for a record that was committed at this time, in milliseconds since 1970.
  mutating func path(at time: Int) -> String {
    if let latest, latest.hour == time / Self.millisecondsInHour { return latest.path }
    let date = CivilTime(unixSeconds: time / 1000)
    let path = pieces.flatMap { piece -> Bytes in
      switch piece {
      case .byte(let byte): [byte]
      case .number(let field, let width): Bytes(Self.padded(date[keyPath: field], to: width).utf8)
      }
    }.text
    latest = (time / Self.millisecondsInHour, path)
    return path
  }

  /// Renames `out.ndjson` to `out.000001.ndjson`, or the next number. One rename, so a crash cannot leave half of it.
  mutating func rotate(_ path: String) throws(SystemError) {
    let (stem, suffix) = Self.split(path)
    var number =
      lastRotated.flatMap { $0.path == path ? $0.number : nil }
      ?? Self.numbered(like: Self.escaped(Bytes(path.utf8)).text).compactMap { Self.number(of: $0, suffix: suffix) }
      .max() ?? 0
    var target: String
    repeat {
      number += 1
      target = "\(stem).\(Self.padded(number, to: Self.numberWidth))\(suffix)"
    } while Files.exists(target)
    guard rename(path, target) == 0 else { throw SystemError("rename \(path) to \(target)") }
    lastRotated = (path, number)
  }

  /// Removes all but the `keep` most recently written files of the series, besides the current one.
  func prune(keeping keep: Int, besides current: String) throws(SystemError) {
    let pattern = pieces.flatMap { piece -> Bytes in
      switch piece {
      case .byte(let byte): Self.escaped([byte])
      case .number(_, let width): Bytes(String(repeating: "[0-9]", count: width).utf8)
      }
    }.text
    let inode = stat(path: current)?.st_ino
    let older = (Self.matches(of: pattern) + Self.numbered(like: pattern)).compactMap { path in
      stat(path: path).flatMap {
        $0.isRegular && $0.st_ino != inode ? ($0.st_mtim.tv_sec, $0.st_mtim.tv_nsec, path) : nil
      }
    }
    for (_, _, path) in older.sorted(by: <).dropLast(max(keep, 0)) {
      guard unlink(path) == 0 || errno == ENOENT else { throw SystemError("remove \(path)") }
    }
  }

  /// The rotated files of the paths that match a glob.
  private static func numbered(like pattern: String) -> [String] {
    let (stem, suffix) = split(pattern)
    return (numberWidth...numberWidth + 2).flatMap {
      matches(of: "\(stem).\(String(repeating: "[0-9]", count: $0))\(suffix)")
    }
  }

  private static func number(of rotated: String, suffix: String) -> Int? {
    Int(Bytes(rotated.utf8.dropLast(suffix.utf8.count)).text.split(separator: ".").last ?? "")
  }

  /// The path before and from the last dot of its name, unless the name begins there.
  private static func split(_ path: String) -> (stem: String, suffix: String) {
    let name = Bytes(Path.name(of: path).utf8)
    let length = name.dropFirst().lastIndex(of: UInt8(ascii: ".")).map { name.count - $0 } ?? 0
    return (Bytes(path.utf8.dropLast(length)).text, Bytes(name.suffix(length)).text)
  }

  private static func matches(of pattern: String) -> [String] {
    var found = glob_t()
    defer { globfree(&found) }
    guard glob(pattern, GLOB_NOSORT, nil, &found) == 0 else { return [] }
    return (0..<Int(found.gl_pathc)).compactMap { found.gl_pathv[$0].map { String(cString: $0) } }
  }

  private static func escaped(_ bytes: Bytes) -> Bytes {
    bytes.flatMap { #"*?[]\"#.utf8.contains($0) ? [UInt8(ascii: #"\"#), $0] : [$0] }
  }

  private static func padded(_ number: Int, to width: Int) -> String {
    String(repeating: "0", count: max(width - String(number).count, 0)) + String(number)
  }
}
