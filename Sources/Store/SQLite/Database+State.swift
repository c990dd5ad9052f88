import Platform

extension Database {
  /// A longer value would not fit in one cell of a page together with its key, and goes to `long_values`.
  private static let longValue = 1800
  /// Rows under 16-byte digests land all over `state`, so each costs a commit a whole page unless they are small.
  /// `long_values` appends its rows instead.
  private static let longValueUnderDigest = 300

  func row(of owner: Owner, key: Bytes) throws(StoreError) -> Row? {
    let rows = try query(
      "SELECT value, expires FROM whole_state WHERE subject = ? AND part = ? AND key = ?", owner.subject, owner.part,
      key)
    return try rows.next() ? Row(rows.bytes(0), expires: rows.optionalNumber(1)) : nil
  }

  func scan(_ owner: Owner, after key: Bytes?, limit: Int) throws(StoreError) -> [(key: Bytes, row: Row)] {
    let rows = try query(
      "SELECT key, value, expires FROM whole_state WHERE subject = ? AND part = ? AND key >= ? ORDER BY key",
      owner.subject, owner.part, Bytes.least(after: key))
    var found: [(key: Bytes, row: Row)] = []
    while found.count < limit, try rows.next() {
      found.append((rows.bytes(0), Row(rows.bytes(1), expires: rows.optionalNumber(2))))
    }
    return found
  }

  func forEachRow(_ body: (Owner, Bytes, Row) throws(StoreError) -> Void) throws(StoreError) {
    let rows = try query("SELECT subject, part, key, expires, value FROM whole_state")
    while try rows.next() { try body(rows.owner(), rows.bytes(2), Row(rows.bytes(4), expires: rows.optionalNumber(3))) }
  }

  func writeState(of batch: Batch) throws(StoreError) {
    for subject in batch.clearedSubjects {
      try run("DELETE FROM state WHERE subject = ?", subject)
      try run("DELETE FROM long_values WHERE subject = ?", subject)
    }
    for owner in batch.clearedOwners {
      try run("DELETE FROM state WHERE subject = ? AND part = ?", owner.subject, owner.part)
      try run("DELETE FROM long_values WHERE subject = ? AND part = ?", owner.subject, owner.part)
    }
    // In the order of the table's key, each page is visited once.
    for (owner, rows) in batch.rows.sorted(by: { $0.key.storedOrder < $1.key.storedOrder }) {
      try write(rows.all, of: owner)
    }
  }

  /// A nil row removes its key. Triggers could look after `long_values`, but they double the cost of every write.
  func write(_ rows: [(key: Bytes, value: Row?)], of owner: Owner) throws(StoreError) {
    let subject = owner.subject
    let part = owner.part
    let hasLongValues = try number("SELECT 1 FROM long_values WHERE subject = ? AND part = ?", subject, part) != nil
    for place in Bytes.order(of: rows.map(\.key)) {
      let (key, row) = rows[place]
      if hasLongValues {
        try run("DELETE FROM long_values WHERE subject = ? AND part = ? AND key = ?", subject, part, key)
      }
      if let row, row.value.count <= (key.count == 16 ? Self.longValueUnderDigest : Self.longValue) {
        try run("REPLACE INTO state VALUES (?, ?, ?, ?, ?)", subject, part, key, row.expires, row.value)
      } else if let row {
        try run("REPLACE INTO state VALUES (?, ?, ?, ?, NULL)", subject, part, key, row.expires)
        try run("REPLACE INTO long_values VALUES (?, ?, ?, ?)", subject, part, key, row.value)
      } else {
        try run("DELETE FROM state WHERE subject = ? AND part = ? AND key = ?", subject, part, key)
      }
    }
  }

  /// Removes some of the rows that have expired. False if there were none.
  func sweepStep(now: Int) throws(StoreError) -> Bool {
    var expired: [Owner: [(key: Bytes, value: Row?)]] = [:]
    do {
      let rows = try query("SELECT subject, part, key FROM state WHERE expires <= ? LIMIT 5000", now)
      while try rows.next() { expired[rows.owner(), default: []].append((rows.bytes(2), nil)) }
    }
    for (owner, rows) in expired { try write(rows, of: owner) }
    return !expired.isEmpty
  }
}

extension Owner {
  /// SQLite compares the two numbers as signed.
  fileprivate var storedOrder: (Int64, Int64) { (Int64(bitPattern: subject), Int64(bitPattern: part)) }
}

extension Database.Rows {
  /// From the columns `subject, part`.
  fileprivate func owner() -> Owner {
    Owner(subject: UInt64(truncatingIfNeeded: number(0)), part: UInt64(truncatingIfNeeded: number(1)))
  }
}
