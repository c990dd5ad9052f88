import Platform

/// The changes that will make one batch.
final class Changes {
  /// The changes to one owner's rows.
  final class Table {
    /// Whether the rows beneath these changes are gone.
    var isCleared = false
    var rows: RowChanges = [:]
    /// Made by the first scan, as most owners are never scanned.
    var index: ScanIndex?
  }

  private(set) var tables: [Owner: Table] = [:]
  private(set) var clearedSubjects: Set<UInt64> = []
  var entries = NewEntries()
  /// Roughly the memory held. It is zero only while nothing has changed.
  var bytes = 0
  private var owners: [UInt64: [Owner]] = [:]

  func table(for owner: Owner) -> Table {
    if let table = tables[owner] { return table }
    let table = Table()
    tables[owner] = table
    owners[owner.subject, default: []].append(owner)
    return table
  }

  func clear(subject: UInt64) {
    for owner in owners.removeValue(forKey: subject) ?? [] { tables[owner] = nil }
    clearedSubjects.insert(subject)
  }

  func batch(time: Int) -> Batch {
    var batch = Batch(time: time)
    batch.clearedSubjects = clearedSubjects
    batch.entries = entries
    for (owner, table) in tables {
      if table.isCleared { batch.clearedOwners.insert(owner) }
      if !table.rows.isEmpty { batch.rows[owner] = table.rows }
    }
    return batch
  }
}

/// One owner's uncommitted rows: the open changes over the sealed ones.
struct Overlay {
  private var open: Changes.Table?
  private var sealed: Changes.Table?
  /// Whether the owner has been cleared, so that no committed row counts.
  private(set) var hidesStore: Bool

  init(_ owner: Owner, open: Changes, sealed: Changes?) {
    self.open = open.tables[owner]
    hidesStore = self.open?.isCleared == true || open.clearedSubjects.contains(owner.subject)
    guard !hidesStore, let sealed else { return }
    self.sealed = sealed.tables[owner]
    hidesStore = self.sealed?.isCleared == true || sealed.clearedSubjects.contains(owner.subject)
  }

  var isEmpty: Bool { open == nil && sealed == nil }

  /// The row, or its absence, where the changes decide it; nil where the store does.
  subscript(key: Bytes) -> Row?? {
    if let change = open?.rows[key] { return change }
    if let change = sealed?.rows[key] { return change }
    return hidesStore ? .some(nil) : .none
  }

  /// The keys that the changes give a row, in no order.
  var keys: [Bytes] {
    let newer = open?.rows ?? [:]
    return newer.compactMap { $1 == nil ? nil : $0 }
      + (sealed?.rows ?? [:]).compactMap { $1 == nil || newer[$0] != nil ? nil : $0 }
  }
}
