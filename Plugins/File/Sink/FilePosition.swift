import Glibc
import Platform

/// Which file a sink wrote last and how long it was then. Bytes after that are not yet stored as written.
struct FilePosition: Equatable {
  var path: String
  var inode: UInt64
  var length: Int

  init(endOf file: OutputFile) {
    path = file.path
    inode = file.inode
    length = file.size
  }

  init?(stored: Bytes) {
    var reader = ByteReader(stored)
    guard let path = reader.counted(), let inode = reader.word(), let length = reader.number() else { return nil }
    self.path = Bytes(path).text
    self.inode = inode
    self.length = length
  }

  var stored: Bytes {
    var bytes = Bytes()
    bytes.append(counted: path.utf8)
    bytes.append(word: inode)
    bytes.append(number: length)
    return bytes
  }

  /// Where that file is now, if it has grown since: at its path, or beside it after a rotation.
  /// Failing both, a copy may have taken its place, as when an editor saves it.
  var grownFile: String? {
    let folder = Path.folder(of: path)
    let isSame = { (path: String) in stat(path: path).map { UInt64($0.st_ino) == inode } ?? false }
    let found = isSame(path) ? path : (try? Files.list(folder))?.lazy.map { Path.join(folder, $0) }.first(where: isSame)
    return stat(path: found ?? path).flatMap { $0.isRegular && $0.st_size > length ? found ?? path : nil }
  }
}

/// The end of a file after its stored position, in which the lines of an unfinished write are looked for.
struct FileTail {
  /// How much is searched: more than one write adds, with room for what other programs append.
  private static let longest = 256 << 20

  /// The rest of the last line found, if the file ends in its first bytes.
  private(set) var missing = Bytes()
  private let bytes: Bytes
  private let reachesEnd: Bool
  private var offset = 0

  init(of file: OutputFile, from start: Int) {
    let size = max(file.size, start)
    bytes = file.read(start..<min(size, start + Self.longest))
    reachesEnd = start + bytes.count == size
  }

  /// Looks for the next line, passing over what others have written before it.
  mutating func find(_ line: Bytes) -> Bool {
    let rest = bytes[offset...]
    let start =
      rest.starts(with: line) ? offset : bytes.firstIndex(ofRun: [.newline] + line, from: offset).map { $0 + 1 }
    if let start {
      offset = start + line.count
      return true
    }
    // A row of CSV may hold line ends of its own, so all of the rest is tried before its last line.
    let lastLine = rest[(rest.lastIndex(of: .newline).map { $0 + 1 } ?? offset)...]
    guard reachesEnd, let begun = [rest, lastLine].first(where: { !$0.isEmpty && line.starts(with: $0) }) else {
      return false
    }
    offset = bytes.count
    missing = Bytes(line.dropFirst(begun.count))
    return true
  }
}
