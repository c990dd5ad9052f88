import Store

/// The tables and functions in the database.
///
/// A commit, a trim and a heartbeat are each one call of a function. That takes one round trip, and a node that
/// freezes at any moment of it holds no lock. The functions loop where they could join, since a join that was planned
/// while its table was small may walk all of an owner's rows for each key.
enum Schema {
  /// The SQLSTATE of a commit that has lost a lease.
  static let fencedCode = "SF001"
  /// The first halves of the keys of our advisory locks.
  static let schemaLock = 0x7363_6800
  static let rowLock = 0x7363_6801
  private static let leaseLock = 0x7363_6802

  static let migrations = [
    Migration("state, journal and leases", state + journal + commit + leases),
    Migration("packed ids", stopNodesOfFormat1),
  ]

  /// Brings the database to the newest format. Nodes that start together take turns.
  static func migrate(_ connection: PostgresConnection) throws(StoreError) {
    try connection.transaction(opening: "SELECT pg_advisory_xact_lock(\(schemaLock), 0)") { () throws(StoreError) in
      let version = try Self.version(in: connection)
      if version == nil {
        try connection.script("CREATE TABLE scheduler_format (version bigint); INSERT INTO scheduler_format VALUES (0)")
      }
      for migration in migrations.dropFirst(version ?? 0) {
        try connection.script(
          "\(migration.sql) UPDATE scheduler_format SET version = version + 1", patience: .seconds(300))
      }
    }
  }

  /// The format of the state, or nil if there is none. It refuses one that is too new.
  static func version(in connection: PostgresConnection) throws(StoreError) -> Int? {
    // Unlike `to_regclass`, a query sees what another node committed while this one waited for its turn.
    let exists = try connection.query(
      "SELECT count(*) FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'scheduler_format'")
    guard exists.number > 0 else { return nil }
    let version = try connection.query("SELECT greatest(version, 0) FROM scheduler_format").number
    guard version <= migrations.count else {
      throw .newerFormat(connection.server.place, version: version, known: migrations.count)
    }
    return version
  }

  /// A node of the first release cannot read the rows that hold many ids, and would emit their items again.
  /// One that is still running is therefore kept from renewing its leases.
  private static let stopNodesOfFormat1 = """
    ALTER FUNCTION scheduler_heartbeat RENAME TO scheduler_renew_leases;
    CREATE FUNCTION scheduler_heartbeat(bigint, bytea, bytea, bigint)
    RETURNS TABLE (id bigint, label bytea, fingerprint bytea, bucket bigint, epoch bigint, share bigint)
    LANGUAGE plpgsql AS $$ BEGIN RAISE 'a newer scheduler has taken over this state; upgrade this node'; END $$;

    """

  private static let state = """
    CREATE TABLE scheduler_state (
      subject bigint, part bigint, key bytea, long_key bytea, expires bigint, value bytea NOT NULL,
      PRIMARY KEY (subject, part, key)
    ) WITH (fillfactor = 85);
    CREATE INDEX ON scheduler_state (expires) WHERE expires IS NOT NULL;

    -- An index takes no key of over 2.7 KB, so a long one stands there as its start and its hash.
    CREATE FUNCTION scheduler_key(whole bytea) RETURNS bytea LANGUAGE sql IMMUTABLE AS $$
      SELECT CASE WHEN length(whole) <= 2000 THEN whole ELSE substr(whole, 1, 2000) || sha256(whole) END
    $$;

    -- A NULL among `contents` removes its key.
    CREATE FUNCTION scheduler_write_rows(
      subjects bigint[], parts bigint[], keys bytea[], expiries bigint[], contents bytea[]
    ) RETURNS void LANGUAGE plpgsql AS $$ DECLARE gone record; BEGIN
      FOR gone IN
        SELECT subject, part, scheduler_key(key) AS key
        FROM unnest(subjects, parts, keys, contents) AS r (subject, part, key, value) WHERE value IS NULL
      LOOP
        DELETE FROM scheduler_state WHERE subject = gone.subject AND part = gone.part AND key = gone.key;
      END LOOP;
      INSERT INTO scheduler_state
      SELECT subject, part, scheduler_key(key), nullif(key, scheduler_key(key)), expires, value
      FROM unnest(subjects, parts, keys, expiries, contents) AS r (subject, part, key, expires, value)
      WHERE value IS NOT NULL
      ON CONFLICT (subject, part, key) DO UPDATE SET expires = excluded.expires, value = excluded.value;
    END $$;

    """

  private static let journal = """
    -- One row. Its lock is held to the end of a commit, so `seq`s become visible in their order.
    CREATE TABLE scheduler_journal (head bigint NOT NULL, trimmed bigint NOT NULL, bytes bigint NOT NULL);
    INSERT INTO scheduler_journal VALUES (0, 0, 0);

    -- `seq` is that of a run's last entry. Each run up to `trimmed` is the newest entry of one stream.
    CREATE TABLE scheduler_runs (
      seq bigint PRIMARY KEY, count bigint, time bigint, size bigint, streams bytea, packed bytea,
      bytes bigint GENERATED ALWAYS AS (length(packed) + length(streams) + 200) STORED
    );
    ALTER TABLE scheduler_runs ALTER packed SET STORAGE EXTERNAL;
    CREATE TABLE scheduler_stream_runs (stream bytea, seq bigint, PRIMARY KEY (stream, seq));

    -- `seqs` and `name_seqs` count from `base`. The caller has locked the journal's row.
    CREATE FUNCTION scheduler_add_runs(
      base bigint, seqs bigint[], counts bigint[], times bigint[], sizes bigint[], lists bytea[], blocks bytea[],
      names bytea[], name_seqs bigint[]
    ) RETURNS void LANGUAGE plpgsql AS $$ DECLARE gained bigint; freed bigint; outdated record; BEGIN
      WITH added AS (
        INSERT INTO scheduler_runs SELECT base + seq, count, time, size, streams, packed
        FROM unnest(seqs, counts, times, sizes, lists, blocks) AS r (seq, count, time, size, streams, packed)
        RETURNING bytes
      ) SELECT coalesce(sum(bytes), 0) INTO gained FROM added;
      INSERT INTO scheduler_stream_runs SELECT stream, base + seq FROM unnest(names, name_seqs) AS r (stream, seq);
      FOR outdated IN
        SELECT name, old.seq FROM scheduler_journal, (SELECT DISTINCT unnest(names)) AS n (name), LATERAL (
          SELECT seq FROM scheduler_stream_runs WHERE stream = name AND seq <= trimmed ORDER BY stream, seq LIMIT 1
        ) AS old
        WHERE (SELECT true FROM scheduler_stream_runs WHERE stream = name AND seq > old.seq ORDER BY stream, seq LIMIT 1)
      LOOP
        DELETE FROM scheduler_stream_runs WHERE stream = outdated.name AND seq = outdated.seq;
        DELETE FROM scheduler_runs WHERE seq = outdated.seq RETURNING bytes INTO freed;
        gained = gained - freed;
      END LOOP;
      UPDATE scheduler_journal SET bytes = bytes + gained, head = greatest(head, base + seqs[cardinality(seqs)]);
    END $$;

    -- Replaces the runs after `start` and up to `through` by the given ones, unless another node was quicker.
    CREATE FUNCTION scheduler_trim(
      start bigint, through bigint, trimmed_names bytea[],
      seqs bigint[], counts bigint[], times bigint[], sizes bigint[], lists bytea[], blocks bytea[],
      names bytea[], name_seqs bigint[]
    ) RETURNS void LANGUAGE plpgsql AS $$ DECLARE name bytea; BEGIN
      PERFORM FROM scheduler_journal WHERE trimmed = start FOR UPDATE;
      IF NOT FOUND THEN RETURN; END IF;
      FOREACH name IN ARRAY trimmed_names LOOP
        DELETE FROM scheduler_stream_runs WHERE stream = name AND seq > start AND seq <= through;
      END LOOP;
      WITH removed AS (DELETE FROM scheduler_runs WHERE seq > start AND seq <= through RETURNING bytes)
      UPDATE scheduler_journal SET trimmed = through, bytes = bytes - (SELECT coalesce(sum(bytes), 0) FROM removed);
      PERFORM scheduler_add_runs(0, seqs, counts, times, sizes, lists, blocks, names, name_seqs);
    END $$;

    """

  private static let commit = """
    CREATE FUNCTION scheduler_commit(
      writer bigint, buckets bigint[], epochs bigint[],
      cleared_subjects bigint[], owner_subjects bigint[], owner_parts bigint[],
      subjects bigint[], parts bigint[], keys bytea[], expiries bigint[], contents bytea[],
      seqs bigint[], counts bigint[], times bigint[], sizes bigint[], lists bytea[], blocks bytea[],
      names bytea[], name_seqs bigint[]
    ) RETURNS void LANGUAGE plpgsql AS $$ DECLARE base bigint; cleared record; BEGIN
      IF cardinality(buckets) > 0 THEN
        -- Whatever ends a lease locks its node's row, so none ends between this check and the end of the commit.
        -- Locking the buckets instead would write more to the log than most commits do.
        PERFORM FROM scheduler_nodes WHERE id = writer FOR KEY SHARE;
        IF NOT FOUND OR EXISTS (
          SELECT * FROM unnest(buckets, epochs) EXCEPT SELECT bucket, epoch FROM scheduler_buckets WHERE node = writer
        ) THEN RAISE 'a lease has been lost' USING ERRCODE = '\(fencedCode)'; END IF;
      END IF;
      FOR cleared IN SELECT unnest(cleared_subjects) AS subject LOOP
        DELETE FROM scheduler_state WHERE subject = cleared.subject;
      END LOOP;
      FOR cleared IN SELECT * FROM unnest(owner_subjects, owner_parts) AS o (subject, part) LOOP
        DELETE FROM scheduler_state WHERE subject = cleared.subject AND part = cleared.part;
      END LOOP;
      PERFORM scheduler_write_rows(subjects, parts, keys, expiries, contents);
      IF cardinality(seqs) = 0 THEN RETURN; END IF;
      SELECT head INTO base FROM scheduler_journal FOR UPDATE;
      PERFORM scheduler_add_runs(base, seqs, counts, times, sizes, lists, blocks, names, name_seqs);
      PERFORM pg_notify('scheduler_head', writer::text);
    END $$;

    """

  private static let leases = """
    CREATE TABLE scheduler_nodes (
      id bigint PRIMARY KEY, label bytea, fingerprint bytea, joined timestamptz, expires timestamptz
    );
    -- A bucket is free when its node is not among the nodes.
    CREATE TABLE scheduler_buckets (bucket bigint PRIMARY KEY, epoch bigint NOT NULL, node bigint);
    INSERT INTO scheduler_buckets SELECT generate_series(0, \(Cluster.buckets - 1)), 0;

    -- A row for each bucket of each live node, and one for a node without any.
    CREATE VIEW scheduler_holdings AS
    SELECT id, label, fingerprint, bucket, epoch FROM scheduler_nodes LEFT JOIN scheduler_buckets ON node = id
    WHERE expires > now() ORDER BY joined, id, bucket;

    CREATE FUNCTION scheduler_heartbeat(me bigint, my_label bytea, my_fingerprint bytea, milliseconds bigint)
    RETURNS TABLE (id bigint, label bytea, fingerprint bytea, bucket bigint, epoch bigint, share bigint)
    LANGUAGE plpgsql AS $$ #variable_conflict use_column
    DECLARE fair bigint; lapse timestamptz; BEGIN
      PERFORM pg_advisory_xact_lock(\(leaseLock), 0);
      lapse = clock_timestamp() + milliseconds * interval '1 millisecond';
      UPDATE scheduler_nodes SET label = my_label, fingerprint = my_fingerprint, expires = lapse WHERE id = me;
      IF NOT FOUND THEN
        INSERT INTO scheduler_nodes VALUES (me, my_label, my_fingerprint, clock_timestamp(), lapse);
        NOTIFY scheduler_wake;
      END IF;
      -- A node that is locked has a commit under way; it goes at a later heartbeat.
      DELETE FROM scheduler_nodes WHERE id = ANY (ARRAY(
        SELECT id FROM scheduler_nodes WHERE expires <= now() AND id <> me FOR UPDATE SKIP LOCKED
      ));
      -- The oldest nodes get the remainder.
      SELECT (\(Cluster.buckets) + total - place) / total INTO fair FROM (
        SELECT id, count(*) OVER () AS total, row_number() OVER (ORDER BY joined, id) AS place FROM scheduler_nodes
      ) AS ranked WHERE id = me;
      UPDATE scheduler_buckets SET node = me, epoch = epoch + 1 WHERE bucket = ANY (ARRAY(
        SELECT bucket FROM scheduler_buckets WHERE NOT EXISTS (SELECT FROM scheduler_nodes WHERE id = node)
        ORDER BY bucket LIMIT greatest(0, fair - (SELECT count(*) FROM scheduler_buckets WHERE node = me))
        FOR UPDATE SKIP LOCKED
      ));
      RETURN QUERY SELECT *, fair FROM scheduler_holdings;
    END $$;

    """
}
