import JSONValue
import PluginKit

/// The web services that the feeds poll. They remember all that they ever held, for the model.
struct Services {
  /// A service for dependent calls, which answers `/N` with twice N.
  static let doubler = "127.0.0.2"
  /// The same, but it refuses the first two requests for an even N.
  static let unsteadyDoubler = "127.0.0.4"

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
  /// By id: how often an item has moved from an unread page onto one that had been read.
  private(set) var slips: [Int: Int] = [:]
  /// By path: the ids that have been sent, or have slipped, since the first page was last asked for.
  private var passed: [String: Set<Int>] = [:]
  private let feeds: [Setup.Feed]
  private var lastID = 0
  /// The ids that a broker sends no more.
  private var acknowledged: Set<Int> = []
  private var refusals: [Int: Int] = [:]

  init(for feeds: [Setup.Feed]) {
    self.feeds = feeds
    for feed in feeds { add(4, to: feed) }
  }

  /// The paths under which a feed's items are kept: one for each value.
  /// - Parameter onlyPresent: leaves out the values whose parent item has been removed.
  func paths(of feed: Setup.Feed, onlyPresent: Bool = false) -> [String] {
    guard let parent = feeds.first(where: { $0.name == feed.parent }) else {
      return (feed.values.isEmpty ? [""] : feed.values).map(feed.path)
    }
    return paths(of: parent).flatMap { items[$0] ?? [] }.filter { !(onlyPresent && $0.isRemoved) }
      .map { feed.path(for: String($0.id)) }
  }

  mutating func add(_ count: Int, to feed: Setup.Feed) {
    let paths = paths(of: feed)
    for _ in 0..<count {
      lastID += 1
      items[paths[lastID % paths.count], default: []].append(Item(id: lastID))
    }
  }

  /// Changes one of a list's items. A log's never change.
  mutating func update(item number: Int, of feed: Setup.Feed, _ change: (inout Item) -> Void) {
    guard feed.kind == .list else { return }
    let paths = paths(of: feed)
    update(item: number, at: paths[number % paths.count], change)
  }

  private mutating func update(item number: Int, at path: String, _ change: (inout Item) -> Void) {
    var all = items[path, default: []]
    let present = all.indices.filter { !all[$0].isRemoved }
    guard let index = present.index(wrapping: number) else { return }
    change(&all[present[index]])
    items[path] = all
  }

  private mutating func answerCall(to address: WebAddress) -> Network.Answer {
    let number = Int(address.path.dropFirst()) ?? 0
    if address.host == Self.unsteadyDoubler, number % 2 == 0, refusals[number, default: 0] < 2 {
      refusals[number, default: 0] += 1
      return refusals[number] == 1 ? .status(500) : .noConnection
    }
    return .json([["id": 1, "n": JSON(2 * number)]], after: .seconds(2))
  }

  mutating func answer(_ exchange: Exchange, to address: WebAddress, at time: Duration) -> Network.Answer {
    guard let feed = feeds.first(where: { $0.host == address.host }) else { return answerCall(to: address) }
    if let ids = address.query["acknowledge"] {
      acknowledged.formUnion(ids.split(separator: "-").compactMap { Int($0) })
      return .json([], after: .zero)
    }
    requests.append((feed.host, time))
    let fault = faults[feed.host].flatMap { time < $0.until ? $0.fault : nil }
    let skip = address.query["skip"].flatMap { Int($0) } ?? 0
    if skip > 0, feed.kind == .list, shiftingHosts.remove(feed.host) != nil {
      update(item: 0, at: address.path) { $0.isRemoved = true }
    }
    let after = (address.query["after"] ?? exchange.headers["Last-Event-ID"]).flatMap { Int($0) } ?? 0
    let list = items[address.path, default: []].filter {
      !$0.isRemoved && $0.id > after && !acknowledged.contains($0.id)
    }
    let page = list.dropFirst(skip).prefix(feed.pageSize ?? .max)
    if skip == 0 { passed[address.path] = [] }
    for item in list.prefix(skip) where passed[address.path]?.contains(item.id) == false {
      slips[item.id, default: 0] += 1
    }
    passed[address.path]?.formUnion(list.prefix(skip + page.count).map(\.id))
    // A log's cursor moves past an item that cannot be read, as documented, so only lists get such items.
    let isUnreadable = fault == .unreadableItems && feed.kind == .list
    let body = JSON.array(
      page.map { item in
        [
          "id": JSON(item.id), "n": isUnreadable && item.id % 2 == 0 ? "soon" : JSON(item.n),
          "group": JSON(item.id % 2), "version": JSON(item.version),
        ]
      })
    let isEvents = feed.kind == .events
    let events = (body.array ?? []).map { "id: \($0["id"])\ndata: \($0)\n\n" }
    var reply = HTTPReply(
      status: 200, headers: ["content-type": isEvents ? "text/event-stream" : "application/json"],
      body: isEvents ? Array(("retry: 15000\n\n" + events.joined()).utf8) : body.serialized, url: "")
    if fault == .cutOff { reply.body.removeLast() }
    return switch fault {
    case .down: .status(503)
    case .unreachable: .noConnection
    case .slow: .reply(reply, after: .seconds(20))
    case .cutOff: .reply(reply, after: .zero)
    case .unreadableItems, nil: .reply(reply, after: .milliseconds(300))
    }
  }
}
