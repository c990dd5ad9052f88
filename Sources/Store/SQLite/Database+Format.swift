import Platform

extension Database {
  static let migrations = [
    Migration(
      "state and journal",
      """
      CREATE TABLE state (
        subject INTEGER, part INTEGER, key BLOB, expires INTEGER, value BLOB, PRIMARY KEY (subject, part, key)
      ) WITHOUT ROWID;
      CREATE INDEX state_by_expiry ON state (expires) WHERE expires IS NOT NULL;

      -- A search of `state` reads whole rows, so a long value stands here, and NULL there.
      CREATE TABLE long_values (subject INTEGER, part INTEGER, key BLOB, value BLOB, UNIQUE (subject, part, key));
      CREATE VIEW whole_state AS SELECT subject, part, key, expires, coalesce(value, (
        SELECT value FROM long_values l WHERE l.subject = s.subject AND l.part = s.part AND l.key = s.key
      )) AS value FROM state s;

      -- `seq` is that of a run's last entry. Each run up to `trimmed.seq` is the newest entry of one stream.
      CREATE TABLE runs (
        seq INTEGER PRIMARY KEY, count INTEGER, time INTEGER, size INTEGER, streams BLOB, packed BLOB
      );
      CREATE TABLE stream_runs (stream TEXT, seq INTEGER, PRIMARY KEY (stream, seq)) WITHOUT ROWID;
      CREATE TABLE trimmed (seq INTEGER);
      INSERT INTO trimmed VALUES (0);
      """),
    // No table changes. The number keeps out the first release, which cannot read the rows that hold many ids.
    Migration("packed ids", ""),
  ]

  static let pageSize = 8192
  /// "schd", which marks the file as ours.
  private static let applicationID = 0x7363_6864
  /// A larger file takes too long to check at each start; its damage shows when the page is read.
  private static let largestChecked = 4 << 20

  /// Gives an empty database the newest format, without syncs.
  func create() throws(StoreError) {
    try script(
      """
      PRAGMA page_size = \(Self.pageSize); PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = MEMORY;
      PRAGMA synchronous = OFF; PRAGMA application_id = \(Self.applicationID);
      """)
    try migrate()
  }

  /// Refuses what is not ours, too new or damaged, and writes nothing.
  func verify() throws(StoreError) {
    let version = try number("PRAGMA user_version") ?? 0
    guard try number("PRAGMA application_id") == Self.applicationID, version > 0 else {
      throw .damaged(place, "the database is another program's")
    }
    guard version <= Self.migrations.count else {
      throw .newerFormat(place, version: version, known: Self.migrations.count)
    }
    guard try fileSize() <= Self.largestChecked else { return }
    let findings = try query("PRAGMA quick_check(1)")
    guard try findings.next(), findings.bytes(0).text == "ok" else { throw .damaged(place, "it fails SQLite's check") }
  }

  func migrate() throws(StoreError) {
    let version = try number("PRAGMA user_version") ?? 0
    for (index, migration) in Self.migrations.enumerated().dropFirst(version) {
      try transaction { _ throws(StoreError) in try script("\(migration.sql) PRAGMA user_version = \(index + 1);") }
    }
  }

  /// The cache holds the pages of a large batch, which would else be written twice. It grows only as it is used.
  func prepareToWrite() throws(StoreError) {
    try script("PRAGMA cache_size = -8000; PRAGMA secure_delete = OFF;")
  }

  /// The length of the file once the log has been moved into it.
  func fileSize() throws(StoreError) -> Int { try (number("PRAGMA page_count") ?? 0) * Self.pageSize }

  func freeSize() throws(StoreError) -> Int { try (number("PRAGMA freelist_count") ?? 0) * Self.pageSize }
}
