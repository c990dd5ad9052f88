import Configuration
import Control
import Hashing
import Platform
import Store

/// Carries requests to the nodes that can apply them, as rows of the shared store.
///
/// A request for one node is removed in the commit that holds its effects. A request for every node, such as `fetch`,
/// stays until it expires, so that a node that takes a feed over still sees it.
final class ForwardedRequests {
  /// How long a request for every node stays.
  private static let broadcastLifetime = Duration.seconds(300)

  private let store: any SharedStore
  private unowned let supervisor: Supervisor
  /// The time in the key of the last request that this node posted, in microseconds. Keys must rise.
  private var lastKeyTime = 0
  /// The requests for every node that this one has applied: each row's expiry by its key.
  /// If the same request is posted again, its row gets a later expiry.
  private var appliedBroadcasts: [Bytes: Int] = [:]

  init(store: any SharedStore, supervisor: Supervisor) {
    self.store = store
    self.supervisor = supervisor
  }

  /// Stores a request for its recipient, and then answers.
  func post(_ request: some SessionRequest, then answer: @escaping (ControlReply) -> Void) {
    let runtime = supervisor.runtime
    let now = runtime.engine.now
    let secrets = runtime.log.secrets
    let json = request.storedJSON
    var row = Row((type(of: request).needsSecrets ? secrets.sealed(json) : secrets.masked(json)).serialized)
    var key = Bytes()
    switch request.recipient {
    case .everyNode:
      // An equal request gets the same key and replaces the earlier one, so a busy client cannot fill the table.
      key = Digest(of: json).bytes
      row.expires = (now + Self.broadcastLifetime).unixMilliseconds
    case .owner:
      lastKeyTime = max(now.unixMicroseconds, lastKeyTime + 1)
      key.append(word: UInt64(truncatingIfNeeded: lastKeyTime))
      key.append(word: runtime.seed)
    }
    var batch = Batch(time: now.unixMilliseconds)
    batch.rows[Tables.mail] = [key: row]
    let answer = Confined(answer, to: runtime.engine)
    runtime.writer.schedule { [store, batch] in
      do throws(StoreError) {
        try store.commit(batch)
        // Nodes also look for requests at every heartbeat, so a failure to wake them only causes a delay.
        try? store.wake()
        answer.send { $0(.success([:])) }
      } catch {
        answer.send { $0(.failure(.unavailable(error.description))) }
      }
    }
  }

  /// Applies the stored requests that are for this node, in the order in which they were posted.
  /// - Parameter hasNewShare: the node has just taken work over, for which requests may have been waiting.
  func deliver(toNewShare hasNewShare: Bool = false) {
    guard let session = supervisor.session else { return }
    // Read the rows before the event begins. Otherwise a poll could seem older than the `fetch` that caused it.
    var rows: [(key: Bytes, row: Row)] = []
    session.events.bufferedStore.forEachRow(of: Tables.mail) { rows.append(($0, $1)) }
    session.events.run {
      var broadcasts: [Bytes: Int] = [:]
      for (key, row) in rows {
        broadcasts[key] = row.expires
        let isApplied = row.expires != nil && appliedBroadcasts[key] == row.expires
        guard hasNewShare || !isApplied, let request = request(in: row) else { continue }
        switch request.recipient {
        case .owner(let name):
          guard session.share.owns(name: name) else { continue }
          session.events.bufferedStore.remove(Tables.mail, key)
          request.apply(in: session, askedAt: nil)
        case .everyNode:
          // The nodes' clocks may differ, so rely on them only when this node cannot know what has been done.
          let askedAt = row.expires.map { Instant(unixMilliseconds: $0) - Self.broadcastLifetime }
          request.apply(in: session, askedAt: hasNewShare ? askedAt : nil)
        }
      }
      appliedBroadcasts = broadcasts
    }
  }

  private func request(in row: Row) -> (any SessionRequest)? {
    guard let json = try? JSON(parsing: row.value, maxDepth: JSON.ownDepth) else { return nil }
    return controlRequest(stored: supervisor.runtime.log.secrets.unsealed(json)) as? any SessionRequest
  }
}
