import Platform

/// The state as the engine sees it: the store, beneath the engine's own uncommitted changes.
///
/// Rows that have expired are given like any other. A read that fails returns nothing and sets `failure`,
/// so that its callers need not handle errors. The engine then drops all uncommitted changes, as after a crash.
package final class BufferedStore {
  /// Why a read failed. All that was decided since may rest on a wrong answer, and is never handed out.
  package var failure: StoreError?

  private let store: any Store
  private var open = Changes()
  private var sealed: Changes?
  /// Committed rows that were read before they were needed. They are valid until the next commit ends.
  private var rowsReadAhead: [Owner: RowChanges] = [:]

  /// About what a change takes in memory besides its bytes.
  private static let overhead = 96

  package init(store: any Store) { self.store = store }

  /// Whether `seal` would have nothing to hand over.
  package var isEmpty: Bool { open.bytes == 0 }

  /// Roughly the memory of the changes that have not been sealed.
  package var pendingBytes: Int { open.bytes }

  package func row(_ owner: Owner, _ key: Bytes) -> Row? {
    if let known = overlay(of: owner)[key] ?? rowsReadAhead[owner]?[key] { return known }
    return attempt { () throws(StoreError) in try store.rows(of: owner, keys: [key]) }?[0]
  }

  /// The row under each key, in the keys' order, for one call to the store at most.
  package func rows(_ owner: Owner, keys: [Bytes]) -> [Row?] {
    let overlay = overlay(of: owner)
    let ahead = rowsReadAhead[owner]
    var rows = [Row?](repeating: nil, count: keys.count)
    var unknown: [Int] = []
    for place in keys.indices {
      if let known = overlay[keys[place]] ?? ahead?[keys[place]] { rows[place] = known } else { unknown.append(place) }
    }
    guard !unknown.isEmpty else { return rows }
    let stored = attempt { () throws(StoreError) in try store.rows(of: owner, keys: unknown.map { keys[$0] }) }
    for (place, row) in zip(unknown, stored ?? []) { rows[place] = row }
    return rows
  }

  /// Like `rows`, and keeps the rows, so that `row` need not call the store for them. It replaces the owner's rows that
  /// were kept before. No other thread or node may write this owner's rows.
  @discardableResult
  package func readAhead(_ owner: Owner, keys: [Bytes]) -> [Row?] {
    let rows = rows(owner, keys: keys)
    // An uncommitted row among them does no harm: the overlay has it too, until the commit that drops them all.
    rowsReadAhead[owner] = RowChanges(zip(keys, rows).lazy.map { (key: $0, value: $1) })
    return rows
  }

  /// Call it when another node may have written rows that were read ahead.
  package func dropRowsReadAhead() { if !rowsReadAhead.isEmpty { rowsReadAhead = [:] } }

  /// Up to `limit` rows whose keys follow `key` (all, for nil), in byte order.
  package func scan(_ owner: Owner, after key: Bytes?, limit: Int) -> [(key: Bytes, row: Row)] {
    let overlay = overlay(of: owner)
    guard limit > 0 else { return [] }
    if overlay.isEmpty {
      if overlay.hidesStore { return [] }
      return attempt { () throws(StoreError) in try store.scan(owner, after: key, limit: limit) } ?? []
    }
    let table = open.table(for: owner)
    let index = table.index ?? ScanIndex(overlay)
    table.index = index
    let stored = attempt { () throws(StoreError) -> [(key: Bytes, row: Row)] in
      overlay.hidesStore
        ? [] : try index.uncoveredRows(of: owner, in: store, beneath: overlay, after: key, limit: limit)
    }
    guard var rest = stored?[...] else { return [] }
    var merged: [(key: Bytes, row: Row)] = []
    for key in index.pending.keys(after: key, limit: limit) {
      while rest.first?.key.precedes(key) == true { merged.append(rest.removeFirst()) }
      if case let row?? = overlay[key] { merged.append((key, row)) }
    }
    merged += rest
    return Array(merged.prefix(limit))
  }

  package func put(_ owner: Owner, _ key: Bytes, _ row: Row) {
    let table = open.table(for: owner)
    table.index?.pending.insert(key)
    note(row, under: key, in: table)
  }

  /// Appends to a row that has been put since the last `seal`. Returns false, and does nothing, if there is no such row
  /// or it would grow past `maxSize`.
  package func append(_ bytes: Bytes, toNewRow key: Bytes, of owner: Owner, maxSize: Int) -> Bool {
    guard let table = open.tables[owner], let size = table.rows[key]??.value.count, size + bytes.count <= maxSize else {
      return false
    }
    table.rows.append(bytes, toRow: key)
    open.bytes += bytes.count
    return true
  }

  package func remove(_ owner: Owner, _ key: Bytes) {
    let table = open.table(for: owner)
    table.index?.pending.remove(key)
    note(nil, under: key, in: table)
  }

  package func clear(_ owner: Owner) {
    let table = open.table(for: owner)
    table.isCleared = true
    table.rows = [:]
    table.index = nil
    open.bytes += Self.overhead
  }

  package func clear(subject: UInt64) {
    open.clear(subject: subject)
    open.bytes += Self.overhead
  }

  /// Adds an entry to the journal.
  package func append(stream: String, body: UnsafeRawBufferPointer) {
    open.entries.append(stream: stream, body: body)
    open.bytes += Self.overhead + body.count
  }

  package func append(stream: String, body: Bytes) { body.withUnsafeBytes { append(stream: stream, body: $0) } }

  /// Adds several entries to the journal.
  package func append(_ entries: NewEntries) {
    open.entries.append(contentsOf: entries)
    open.bytes += Self.overhead * entries.count + entries.size
  }

  /// Hands the open changes over to be committed. They stay visible, beneath newer ones, until `committed()`.
  package func seal(time: Int) -> Batch {
    precondition(sealed == nil, "one batch is sealed at a time")
    let batch = failure == nil ? open.batch(time: time) : Batch(time: time)
    open.entries = NewEntries()
    sealed = open
    open = Changes()
    return batch
  }

  /// Says that the sealed batch is in the store.
  package func committed() {
    sealed = nil
    dropRowsReadAhead()
    for table in open.tables.values { table.index = nil }
  }

  private func note(_ row: Row?, under key: Bytes, in table: Changes.Table) {
    if let replaced = table.rows.updateValue(row, forKey: key) {
      open.bytes -= replaced?.value.count ?? 0
    } else {
      open.bytes += Self.overhead + key.count
    }
    open.bytes += row?.value.count ?? 0
  }

  private func overlay(of owner: Owner) -> Overlay { Overlay(owner, open: open, sealed: sealed) }

  private func attempt<Result>(_ read: () throws(StoreError) -> Result) -> Result? {
    guard failure == nil else { return nil }
    do {
      return try read()
    } catch {
      failure = error
      return nil
    }
  }
}

extension BufferedStore {
  /// Visits all of an owner's rows, reading a bounded number at a time.
  package func forEachRow(of owner: Owner, rowsAtOnce: Int = 4096, _ visit: (_ key: Bytes, Row) -> Void) {
    var last: Bytes?
    repeat {
      let rows = scan(owner, after: last, limit: rowsAtOnce)
      for (key, row) in rows { visit(key, row) }
      last = rows.count == rowsAtOnce ? rows.last?.key : nil
    } while last != nil
  }
}
