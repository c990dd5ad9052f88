import Platform

/// The entries of the latest commits, still in memory. A sink that keeps up need not read and decompress them again.
final class LatestEntries: Sendable {
  private struct Commit {
    /// The `seq` of its last entry.
    let last: Int
    let time: Int
    let entries: NewEntries

    var first: Int { last - entries.count + 1 }
  }

  /// Smaller commits are cheap to read back, and a quiet program should hold none.
  private static let leastBytes = 256 << 10
  /// The limit for all commits together. The newest stays even if it alone is larger: it is in memory anyway, and reading
  /// it back would copy it three times.
  private static let mostBytes = 12 << 20

  private let commits = Locked<[Commit]>([])

  /// Takes entries that have been committed and synced.
  func add(_ entries: NewEntries, through last: Int, time: Int) {
    guard entries.size >= Self.leastBytes else { return }
    commits.withLock { commits in
      commits.append(Commit(last: last, time: time, entries: entries))
      while commits.count > 1, commits.reduce(0, { $0 + $1.entries.size }) > Self.mostBytes { commits.removeFirst() }
    }
  }

  func removeAll() { commits.withLock { $0 = [] } }

  /// The entries of one chunk of the journal, if they are still here. A commit is dropped once its end has been read.
  func entries(through last: Int, count: Int) -> [JournalEntry]? {
    guard count > 0, count <= last else { return nil }
    let seqs = last - count + 1..<last + 1
    guard let commit = commits.current.first(where: { $0.first <= seqs.lowerBound && last <= $0.last }) else {
      return nil
    }
    if last == commit.last { commits.withLock { $0.removeAll { $0.last <= last } } }
    var entries: [JournalEntry] = []
    entries.reserveCapacity(count)
    for block in commit.entries.blocks {
      let first = commit.first + block.first
      for seq in seqs.clamped(to: first..<first + block.entries.count) {
        let stream = block.entries[seq - first].stream
        entries.append(JournalEntry(seq: seq, stream: stream, time: commit.time, body: block.body(at: seq - first)))
      }
    }
    return entries
  }
}
