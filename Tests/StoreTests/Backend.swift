import Platform
import PostgresStore
import Store
import TestSupport

/// A kind of store that the shared suite runs against.
enum Backend: Sendable {
  case folder
  case temporary
  case postgres

  static let all: [Backend] = [.folder, .temporary] + (TestDatabase.isAvailable ? [.postgres] : [])

  /// Runs `body` on a new, empty store.
  func withStore(_ body: (any Store) throws -> Void) throws {
    let folder = try TemporaryFolder()
    let database = self == .postgres ? try TestDatabase() : nil
    let store: any Store =
      switch self {
      case .folder: try SQLiteStore(folder: folder["state"])
      case .temporary: try SQLiteStore.temporary()
      case .postgres: try PostgresStore(url: database?.url ?? "")
      }
    defer { withExtendedLifetime((folder, database)) { store.close() } }
    try body(store)
  }
}

let owner = Owner(subject: .max, part: 1)
let sibling = Owner(subject: .max, part: 1 << 63)
let stranger = Owner(subject: 7, part: 1)

func bytes(_ text: String) -> Bytes { Bytes(text.utf8) }

func key(_ number: Int) -> Bytes {
  var key = Bytes()
  key.append(word: UInt64(number))
  return key
}

/// Bytes that do not compress.
func noise(_ count: Int, seed: Int = 1) -> Bytes {
  var random = SeededRandom(seed: seed)
  return (0..<count / 8).map { _ in random.next() }.withUnsafeBytes { Bytes($0) }
}

/// The error that `body` throws.
func refusal(_ body: () throws -> Any) -> StoreError? {
  do {
    _ = try body()
    return nil
  } catch {
    return error as? StoreError
  }
}

extension Store {
  func commit(at time: Int = 0, _ fill: (inout Batch) -> Void) throws {
    var batch = Batch(time: time)
    fill(&batch)
    try commit(batch)
  }

  /// Commits one entry for each letter, on the stream of that name.
  func append(_ streams: String, at time: Int = 0, body: Bytes = bytes("}")) throws {
    try commit(at: time) { $0.entries = NewEntries(streams.map { (String($0), body) }) }
  }

  func keys(of owner: Owner) throws -> [Bytes] { try scan(owner, after: nil, limit: .max).map(\.key) }

  /// The kept entries, as `a1 b2`.
  func journal(after seq: Int = 0, of streams: Set<String>? = nil) throws -> String {
    try read(after: seq, streams: streams, maxBytes: .max).entries.outline
  }
}

extension [JournalEntry] {
  var outline: String { map { "\($0.stream)\($0.seq)" }.joined(separator: " ") }
}
