import Configuration
import Platform

/// Makes the records of `errors` and `health`, and the log's lines about them.
///
/// They wait until the event that caused them has gone through the graph, and commit with it.
final class ErrorReporter {
  private static let longestMessage = 2000

  private unowned let session: Session
  private var waiting = Deque<(record: Record, stream: String)>()
  private var isPublishing = false
  /// Failures in a row of streams and sinks.
  private var streaks: [String: Int] = [:]
  /// When each subject was last logged, and how often in that minute.
  private var logged: [String: (since: Instant, lines: Int)] = [:]
  private(set) var count = 0
  /// What a failed call emits, such as its placeholder, is no success. This holds to the end of the event.
  var isCallFailing = false

  init(in session: Session) { self.session = session }

  /// Reports a failed poll, or a fault of one item, and returns the message as it may be shown.
  @discardableResult
  func report(_ error: FetchError, of instance: FeedInstance, count: Int, endsPoll: Bool) -> String {
    let feed = instance.feed.definition
    var record = record(of: error, feed: feed.name, plugin: feed.source.name, count: count)
    record[extra: .each] = instance.each?.value
    let message = record[.data]["message"].string ?? ""
    if !endsPoll {
      logSparingly(message, about: feed.name)
    } else if count == 1 || session.isOnce {
      session.log.warning(message, about: instance.label)
    } else {
      session.log.debug(message, about: instance.label)
    }
    enqueue(record, on: BuiltInStream.errors)
    return message
  }

  /// Reports a record that a stream or a sink has lost.
  func report(_ error: FetchError, of name: String, costing lost: Record?) {
    streaks[name, default: 0] += 1
    var record = record(of: error, feed: name, plugin: nil, count: streaks[name] ?? 1)
    (record[extra: .each], record[extra: .parent]) = (lost?[extra: .each], lost?[.id])
    logSparingly(record[.data]["message"].string ?? "", about: name)
    // An error about an error could go round for ever.
    guard lost?[.kind] != "error", !isPublishing else { return }
    enqueue(record, on: BuiltInStream.errors)
  }

  func noteSuccess(of name: String) { if !streaks.isEmpty && !isCallFailing { streaks[name] = nil } }

  func noteRecovery(of instance: FeedInstance) {
    let count = instance.memory.failuresInARow
    session.log.info("recovered after \(count) failed \(count == 1 ? "poll" : "polls")", about: instance.label)
  }

  func reportHealth(of instance: FeedInstance) {
    let (feed, health) = (instance.feed.definition, instance.memory.health)
    let message = health.message(instance.memory, feed)
    let item = Item(
      kind: "health", id: instance.label, title: "\(instance.label) is \(health.rawValue)", summary: message,
      data: ["state": .string(health.rawValue), "message": .string(message)])
    var record = Record(item, feed: feed.name, plugin: feed.source.name, fetchedAt: session.now.iso8601Milliseconds)
    record[extra: .each] = instance.each?.value
    if health != .ok && instance.memory.failuresInARow == 0 { session.log.warning(message, about: instance.label) }
    enqueue(record, on: BuiltInStream.health)
  }

  func publishWaiting() {
    isPublishing = true
    while let (record, stream) = waiting.popFirst() { session.publish(record, from: stream) }
    (isPublishing, isCallFailing) = (false, false)
  }

  private func enqueue(_ record: Record, on stream: String) {
    var record = record.masked(by: session.log.secrets)
    record[.stream] = .string(stream)
    waiting.append((record, stream))
  }

  private func record(of error: FetchError, feed: String, plugin: String?, count streak: Int) -> Record {
    count += 1
    // Masked before it is cut, so that no part of a secret is left.
    let whole = session.log.secrets.masked(error.message).unicodeScalars
    let message = String(String.UnicodeScalarView(whole.prefix(Self.longestMessage)))
    let time = session.now.iso8601Milliseconds
    let data: JSONObject = [
      "type": .string(error.kind.rawValue), "status": JSON(error.status), "message": .string(message),
      "count": JSON(streak),
    ]
    let item = Item(kind: "error", id: "\(feed)@\(time)#\(count)", title: message, data: data)
    return Record(item, feed: feed, plugin: plugin, fetchedAt: time)
  }

  /// Logs up to five lines a minute about a subject; `errors` has them all.
  private func logSparingly(_ message: String, about subject: String) {
    var entry =
      logged[subject].flatMap { session.now - $0.since < .seconds(60) ? $0 : nil } ?? (since: session.now, lines: 0)
    entry.lines += 1
    logged[subject] = entry
    if entry.lines <= 5 {
      session.log.warning(message, about: subject)
    } else {
      session.log.debug(message, about: subject)
    }
  }
}
