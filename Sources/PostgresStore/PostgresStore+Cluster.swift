import Platform
import Store

extension PostgresStore {
  package func heartbeat(label: String, fingerprint: String) throws(StoreError) -> Membership {
    hasJoined.withLock { $0 = true }
    let holdings = try query(
      for: .leasing, "SELECT * FROM scheduler_renew_leases($1, $2, $3, $4)",
      [node, label, fingerprint, Int(leaseTime / .milliseconds(1))]
    ).rows
    let leases = holdings.filter { $0.number(0) == node && !$0.isNull(3) }
      .map { Lease(bucket: $0.number(3), epoch: $0.number(4)) }
    let share = holdings.first?.number(5) ?? 0
    return Membership(leases: leases, surplus: Array(leases.dropFirst(share)), nodes: nodes(in: holdings))
  }

  package func release(_ leases: [Lease]) throws(StoreError) {
    guard !leases.isEmpty else { return }
    try query(
      for: .leasing,
      """
      WITH me AS (SELECT id FROM scheduler_nodes WHERE id = $1 FOR UPDATE), released AS (
        UPDATE scheduler_buckets b SET node = NULL FROM unnest($2, $3) AS l (bucket, epoch)
        WHERE b.node = coalesce((SELECT id FROM me), $1) AND b.bucket = l.bucket AND b.epoch = l.epoch
      ) SELECT pg_notify('scheduler_wake', '')
      """, [node, Column(leases.map(\.bucket)), Column(leases.map(\.epoch))])
  }

  package func leave() throws(StoreError) {
    try query(
      for: .leasing,
      """
      WITH released AS (UPDATE scheduler_buckets SET node = NULL WHERE node = $1),
        gone AS (DELETE FROM scheduler_nodes WHERE id = $1)
      SELECT pg_notify('scheduler_wake', '')
      """, [node])
    hasJoined.withLock { $0 = false }
  }

  package func nodes() throws(StoreError) -> [ClusterNode] {
    nodes(in: try query(for: .reading, "SELECT * FROM scheduler_holdings").rows)
  }

  package func wake() throws(StoreError) { try query(for: .reading, "SELECT pg_notify('scheduler_wake', '')") }

  package func observeWakes(_ woken: @escaping @Sendable () -> Void) -> any AnyObject & Sendable {
    defer { listener.start() }
    return listener.wakes.add(woken)
  }

  /// From the rows of `scheduler_holdings`.
  private func nodes(in holdings: [Reply.Fields]) -> [ClusterNode] {
    var rest = holdings[...]
    var nodes: [ClusterNode] = []
    while let first = rest.first {
      let own = rest.prefix { $0.number(0) == first.number(0) }
      rest.removeFirst(own.count)
      nodes.append(
        ClusterNode(
          label: first.bytes(1).text, fingerprint: first.bytes(2).text,
          buckets: own.compactMap { $0.optionalNumber(3) }, isSelf: first.number(0) == node))
    }
    return nodes
  }
}
