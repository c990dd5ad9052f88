import Configuration
import Hashing
import Platform
import Store

/// Carries orders to the node that can obey them, as rows of the shared store.
///
/// A `set` or a report is removed in the commit that holds its effects. A `fetch` is for every node, since a feed's
/// values may be on any, so it stays until it expires, and whoever takes a feed over polls it unless that has been done.
final class ForwardedRequests {
  private static let fetchLife = Duration.seconds(300)

  private let store: any SharedStore
  private unowned let supervisor: Supervisor
  private var lastStamp = 0
  /// The fetches that this node has obeyed, by key. Each row's expiry tells it from an earlier one.
  private var obeyed: [Bytes: Int] = [:]

  init(store: any SharedStore, supervisor: Supervisor) { (self.store, self.supervisor) = (store, supervisor) }

  /// Answers nil once the order is stored.
  func post(_ order: Order, then answer: @escaping (String?) -> Void) {
    let runtime = supervisor.runtime
    let now = runtime.engine.now
    lastStamp = max(now.unixMicroseconds, lastStamp + 1)
    var key = Bytes()
    var expires: Int?
    if case .fetch = order {
      // It takes the place of the last one like it, so that a busy client does not fill the table.
      (key, expires) = (Digest(of: order.json).bytes, (now + Self.fetchLife).unixMilliseconds)
    } else {
      for word in [UInt64(truncatingIfNeeded: lastStamp), runtime.seed] { key.append(word: word) }
    }
    var batch = Batch(time: now.unixMilliseconds)
    batch.rows[Tables.mail] = [key: Row(runtime.log.secrets.masked(order.json).serialized, expires: expires)]
    let answer = Confined(answer, to: runtime.engine)
    runtime.writer.schedule { [store, batch] in
      do throws(StoreError) {
        try store.commit(batch)
        // Every beat looks for mail too, so a wake that fails only delays it.
        try? store.wake()
        answer.send { $0(nil) }
      } catch {
        answer.send { $0(error.description) }
      }
    }
  }

  /// Obeys the orders that are this node's, in the order in which they were posted.
  /// - Parameter isNew: the node has just taken work over, for which fetches may have been waiting.
  func deliver(toNewShare isNew: Bool = false) {
    guard let session = supervisor.session else { return }
    // Read before the event takes its time, or a poll could seem older than the fetch that it answers.
    var letters: [(key: Bytes, row: Row)] = []
    session.bufferedStore.forEachRow(of: Tables.mail) { letters.append(($0, $1)) }
    session.event {
      var fetches: [Bytes: Int] = [:]
      for (key, row) in letters {
        fetches[key] = row.expires
        let isKnown = row.expires != nil && obeyed[key] == row.expires
        guard isNew || !isKnown else { continue }
        guard let order = (try? JSON(parsing: row.value, maxDepth: JSON.ownDepth)).flatMap(Order.init(json:)) else {
          continue
        }
        if let addressee = order.addressee {
          guard session.share.owns(name: addressee) else { continue }
          session.bufferedStore.remove(Tables.mail, key)
          session.obey(order)
        } else if case .fetch(let feed, let value) = order, let expires = row.expires {
          // Nodes' clocks are compared only where this one cannot know what has been done.
          let askedAt = isNew ? Instant(unixMilliseconds: expires) - Self.fetchLife : nil
          session.fetch(feed, key: value, unlessPolledSince: askedAt)
        }
      }
      obeyed = fetches
    }
  }
}

extension Order {
  /// The name whose owner obeys it; nil if every node does its part.
  fileprivate var addressee: String? {
    switch self {
    case .set(let input, _): input
    case .report: BuiltInStream.errors
    case .fetch: nil
    }
  }

  fileprivate var json: JSON {
    switch self {
    case .set(let input, let value): ["set", .string(input), value]
    case .fetch(let feed, let key): ["fetch", .string(feed), JSON(key)]
    case .report(let error, let sink):
      ["report", .string(sink), .string(error.kind.rawValue), .string(error.message), JSON(error.status)]
    }
  }

  fileprivate init?(json: JSON) {
    guard let name = json[1].string else { return nil }
    switch json[0].string {
    case "set": self = .set(input: name, value: json[2])
    case "fetch": self = .fetch(feed: name, key: json[2].string)
    case "report":
      let kind = json[2].string.flatMap(FetchError.Kind.init) ?? .plugin
      self = .report(FetchError(kind, json[3].string ?? "", status: json[4].int), sink: name)
    default: return nil
    }
  }
}
