import JSONValue
import PluginKit

/// The web services that the feeds poll. They remember all that they ever held, for the model.
struct Services {
  /// A service for dependent calls, which answers `/N` with twice N.
  static let doubler = "127.0.0.2"

  enum Fault: CaseIterable { case down, unreachable, slow, cutOff, unreadableItems }

  struct Item {
    let id: Int
    var version = 0
    var isRemoved = false

    var n: Int { id * 3 + version }
  }

  /// By path. A removed item stays here.
  private(set) var items: [String: [Item]] = [:]
  private(set) var requests: [(host: String, at: Duration)] = []
  /// By host: what is wrong, and until when.
  var faults: [String: (fault: Fault, until: Duration)] = [:]
  /// The hosts whose first item leaves when a later page is next asked for.
  var shiftingHosts: Set<String> = []
  private let feeds: [Setup.Feed]
  private var lastID = 0

  init(for feeds: [Setup.Feed]) {
    self.feeds = feeds
    for feed in feeds { add(4, to: feed) }
  }

  mutating func add(_ count: Int, to feed: Setup.Feed) {
    for _ in 0..<count {
      lastID += 1
      items[feed.paths[lastID % feed.paths.count], default: []].append(Item(id: lastID))
    }
  }

  /// Changes one of a list's items. A log's never change.
  mutating func update(item number: Int, of feed: Setup.Feed, _ change: (inout Item) -> Void) {
    guard feed.kind == .list else { return }
    update(item: number, at: feed.paths[number % feed.paths.count], change)
  }

  private mutating func update(item number: Int, at path: String, _ change: (inout Item) -> Void) {
    var all = items[path, default: []]
    let present = all.indices.filter { !all[$0].isRemoved }
    guard let index = present.index(wrapping: number) else { return }
    change(&all[present[index]])
    items[path] = all
  }

  mutating func answer(_ address: WebAddress, at time: Duration) -> Network.Answer {
    guard let feed = feeds.first(where: { $0.host == address.host }) else {
      return .json([["id": 1, "n": JSON(2 * (Int(address.path.dropFirst()) ?? 0))]], after: .seconds(2))
    }
    requests.append((feed.host, time))
    let fault = faults[feed.host].flatMap { time < $0.until ? $0.fault : nil }
    let skip = address.query["skip"].flatMap { Int($0) } ?? 0
    if skip > 0, feed.kind == .list, shiftingHosts.remove(feed.host) != nil {
      update(item: 0, at: address.path) { $0.isRemoved = true }
    }
    let after = address.query["after"].flatMap { Int($0) } ?? 0
    let page = items[address.path, default: []].filter { !$0.isRemoved && $0.id > after }.dropFirst(skip)
    // A log's cursor moves past an item that cannot be read, as documented, so only lists get such items.
    let isUnreadable = fault == .unreadableItems && feed.kind == .list
    let body = JSON.array(
      page.prefix(feed.pageSize ?? .max).map { item in
        [
          "id": JSON(item.id), "n": isUnreadable && item.id % 2 == 0 ? "soon" : JSON(item.n),
          "group": JSON(item.id % 2), "version": JSON(item.version),
        ]
      })
    return switch fault {
    case .down: .status(503)
    case .unreachable: .noConnection
    case .slow: .json(body, after: .seconds(20))
    case .cutOff: .reply(HTTPReply(status: 200, body: body.serialized.dropLast(), url: ""), after: .zero)
    case .unreadableItems, nil: .json(body, after: .milliseconds(300))
    }
  }
}
