import Configuration
import Hashing
import Platform

/// Makes the records of the streams `errors` and `health`, and logs them.
///
/// The records are queued until the end of the event that caused them, and commit with it.
final class ErrorReporter {
  private static let longestMessage = 2000
  private static let mostLogLinesAMinute = 5
  private static let mostRememberedNotices = 100_000

  /// The number of errors so far.
  private(set) var count = 0
  /// Set for the rest of an event in which a dependent call has failed, so that its placeholder is not counted as a
  /// success.
  var isCallFailing = false
  /// Set while a record of `errors` goes through the streams. What fails then is only logged, or it could loop.
  var isPublishingError = false

  private let events: EventRunner
  private let router: RecordRouter
  private let log: Log
  private let isOnce: Bool
  private var queued = Deque<(record: Record, stream: String)>()
  /// The failures in a row of each stream and sink.
  private var failuresInARow: [String: Int] = [:]
  /// For each subject, the uptime at which its current minute began, and the lines logged since.
  private var logged: [String: (since: Duration, lines: Int)] = [:]
  private var loggedNotices: Set<Digest> = []

  init(events: EventRunner, router: RecordRouter, log: Log, isOnce: Bool) {
    self.events = events
    self.router = router
    self.log = log
    self.isOnce = isOnce
  }

  // MARK: Feeds

  /// Reports a poll that has failed, and returns the message with its secrets masked.
  func reportFailedPoll(_ error: FetchError, of instance: FeedInstance) -> String {
    let failures = instance.memory.failuresInARow
    let message = enqueue(error, of: instance, failuresInARow: failures)
    if failures == 1 || isOnce {
      log.warning(message, about: instance.label)
    } else {
      log.debug(message, about: instance.label)
    }
    return message
  }

  /// Reports a fault of one item, which does not end the poll.
  func reportItem(_ error: FetchError, of instance: FeedInstance) {
    logSparingly(enqueue(error, of: instance, failuresInARow: 1), about: instance.feed.name)
  }

  func noteRecovery(of instance: FeedInstance) {
    let count = instance.memory.failuresInARow
    log.info("recovered after \(count) failed \(count == 1 ? "poll" : "polls")", about: instance.label)
  }

  func reportHealth(of instance: FeedInstance) {
    let feed = instance.feed.definition
    let health = instance.memory.health
    let message = health.message(instance.memory, feed)
    var record = healthRecord(health, message, id: instance.label, feed: feed.name, plugin: feed.source.name)
    record[extra: .each] = instance.each?.value
    // A failed poll has been logged already.
    if health != .ok && instance.memory.failuresInARow == 0 { log.warning(message, about: instance.label) }
    enqueue(record, on: BuiltInStream.health)
  }

  // MARK: Streams and sinks

  /// Reports a failure of a stream or a sink, and the record that it has cost.
  func report(_ error: FetchError, of name: String, costing lost: Record?) {
    // An error about an error record is only logged, because it could cause the same failure again, without end.
    let isAboutError = lost?[.kind] == "error" || isPublishingError
    report(error, of: name, parent: lost?[.id], each: lost?[extra: .each], isOnlyLogged: isAboutError)
  }

  /// - Parameters:
  ///   - parent: the id of the record that the sink could not deliver.
  ///   - each: that record's `forEach` value.
  func report(_ error: FetchError, ofSink name: String, parent: JSON?, each: JSON?) {
    report(error, of: name, parent: parent, each: each, isOnlyLogged: false)
  }

  func reportHealth(ofSink name: String, isFailing: Bool, message: String) {
    let record = healthRecord(isFailing ? .failing : .ok, message, id: name, feed: name, plugin: nil)
    enqueue(record, on: BuiltInStream.health)
  }

  func noteSuccess(of name: String) {
    if !failuresInARow.isEmpty && !isCallFailing { failuresInARow[name] = nil }
  }

  // MARK: Notices

  /// Logs warnings that every poll may repeat, such as that of a permanent redirect. Each is logged once.
  func logOnce(_ notices: [String], about subject: @autoclosure () -> String) {
    for notice in notices {
      if loggedNotices.count == Self.mostRememberedNotices { loggedNotices.removeAll() }
      if loggedNotices.insert(Digest(of: subject()).followed(by: Digest(of: notice))).inserted {
        logSparingly(notice, about: subject())
      }
    }
  }

  // MARK: Publishing

  /// Publishes the queued records. It is called at the end of each event.
  func publishQueued() {
    while let (record, stream) = queued.popFirst() {
      isPublishingError = stream == BuiltInStream.errors
      router.publish(record, from: stream)
    }
    isPublishingError = false
    isCallFailing = false
  }

  private func report(_ error: FetchError, of name: String, parent: JSON?, each: JSON?, isOnlyLogged: Bool) {
    let failures = failuresInARow[name, default: 0] + 1
    failuresInARow[name] = failures
    var record = errorRecord(error, feed: name, plugin: nil, failuresInARow: failures)
    record[extra: .each] = each
    record[extra: .parent] = parent
    logSparingly(record[.title].string ?? "", about: name)
    if !isOnlyLogged { enqueue(record, on: BuiltInStream.errors) }
  }

  /// Returns the message with its secrets masked.
  private func enqueue(_ error: FetchError, of instance: FeedInstance, failuresInARow: Int) -> String {
    let feed = instance.feed.definition
    var record = errorRecord(error, feed: feed.name, plugin: feed.source.name, failuresInARow: failuresInARow)
    record[extra: .each] = instance.each?.value
    enqueue(record, on: BuiltInStream.errors)
    return record[.title].string ?? ""
  }

  private func enqueue(_ record: Record, on stream: String) {
    var record = record.masked(by: log.secrets)
    record[.stream] = .string(stream)
    queued.append((record, stream))
  }

  private func errorRecord(_ error: FetchError, feed: String, plugin: String?, failuresInARow: Int) -> Record {
    count += 1
    // Mask before cutting, so that no part of a secret is left.
    let whole = log.secrets.masked(error.message).unicodeScalars
    let message = String(String.UnicodeScalarView(whole.prefix(Self.longestMessage)))
    let time = events.now.iso8601Milliseconds
    let data: JSONObject = [
      "type": .string(error.kind.rawValue), "status": JSON(error.status), "message": .string(message),
      "count": JSON(failuresInARow),
    ]
    let item = Item(kind: "error", id: "\(feed)@\(time)#\(count)", title: message, data: data)
    return Record(item, feed: feed, plugin: plugin, fetchedAt: time)
  }

  private func healthRecord(_ health: Health, _ message: String, id: String, feed: String, plugin: String?) -> Record {
    let item = Item(
      kind: "health", id: id, title: "\(id) is \(health.rawValue)", summary: message,
      data: ["state": .string(health.rawValue), "message": .string(message)])
    return Record(item, feed: feed, plugin: plugin, fetchedAt: events.now.iso8601Milliseconds)
  }

  /// Logs a few warnings a minute about one subject, and the rest at the debug level. `errors` gets them all.
  private func logSparingly(_ message: String, about subject: String) {
    let uptime = events.scheduler.uptime
    var entry = logged[subject].flatMap { uptime - $0.since < .seconds(60) ? $0 : nil } ?? (since: uptime, lines: 0)
    entry.lines += 1
    logged[subject] = entry
    if entry.lines <= Self.mostLogLinesAMinute {
      log.warning(message, about: subject)
    } else {
      log.debug(message, about: subject)
    }
  }
}
