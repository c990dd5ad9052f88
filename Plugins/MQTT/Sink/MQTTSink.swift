import Expressions
import Platform
import PluginKit

/// The `mqtt` sink, which publishes each record and counts it as written once the broker has acknowledged it.
package final class MQTTSink: BlockingSinkPlugin {
  package static let name = "mqtt"
  package static let summary = "Publishes each record to an MQTT broker."
  package static let placement = SinkPlacement.oneNode
  package static let takesRetry = true
  package static let bypassesGate = true
  package static let batchSize = 16 << 10

  package struct Options: PluginOptions {
    @OptionGroup var broker: BrokerOptions
    @Option("The topic. By default, `scheduler/{{ .stream }}`.") var topic: RecordTemplate?
    @PerRecord var message: RecordOptions<PayloadOptions>
    @Option("Whether the broker keeps each topic's last message for later subscribers.") var retain = false
    @Option("The name by which the broker knows us. By default one is made up.") var clientID: String?
    @Option("For connecting, and for each acknowledgement.") var timeout = Duration.seconds(30)

    package init() {}
  }

  struct PayloadOptions: PluginOptions {
    @Option("Text goes as it is, and a mapping as JSON. By default, the record.") var payload: JSON?
  }

  private struct Message {
    let record: SinkRecord
    let topic: String
    let payload: Bytes
  }

  private static let longestPayload = 255 << 20

  package static func mistakes(in options: Options) -> [OptionMistake] {
    // The text around the templates shows with any record on which they do not fail.
    let sample = try? options.topic?.template.text(.null, in: Scope(now: 0)) { _, _ in "x" }
    guard let topic = sample ?? options.topic.map({ $0.template.literalPrefix + "x" }), !Topic.isName(topic) else {
      return []
    }
    return [OptionMistake("a topic to publish to cannot be empty, or hold + or #", at: .value("topic"))]
  }

  private let options: Options
  private let context: SinkContext
  private var connection: BrokerConnection?
  /// On the monotonic clock.
  private var lastUse = Duration.zero

  package init(options: Options, context: SinkContext) {
    self.options = options
    self.context = context
  }

  package func write(_ batch: ArraySlice<SinkRecord>) throws -> SinkProgress {
    var messages: [Message] = []
    for record in batch {
      do { messages.append(try message(for: record)) } catch {
        if messages.isEmpty { return .refused(error) }
        break
      }
    }
    return try publish(messages)
  }

  package func close() { connection.take()?.disconnect() }

  private func message(for record: SinkRecord) throws(FetchError) -> Message {
    let topic = try topic(for: record)
    guard Topic.isName(topic) else { throw FetchError(.expression, "topic: it came out empty, too long or not valid") }
    guard options.message.input.setting["payload"] != nil else {
      return Message(record: record, topic: topic, payload: record.line)
    }
    let value = try options.message.filledIn(from: record).payload
    let payload = value.map { $0.string.map { Bytes($0.utf8) } ?? $0.serialized } ?? []
    guard payload.count <= Self.longestPayload else { throw FetchError(.limit, "payload: it is too long for MQTT") }
    return Message(record: record, topic: topic, payload: payload)
  }

  private func topic(for record: SinkRecord) throws(FetchError) -> String {
    guard let topic = options.topic else { return "scheduler/" + Topic.level(of: record.stream) }
    return try topic.text(for: record) { result, _ in Topic.level(of: result) }
  }

  /// Sends all the messages without waiting in between. If the connection fails, those that are acknowledged count.
  private func publish(_ messages: [Message]) throws -> SinkProgress {
    var progress = SinkProgress()
    do throws(FetchError) {
      let connection = try openConnection()
      var unacknowledged = Deque<(id: Int32, seq: Int)>()
      for message in messages {
        let id = try connection.publish(message.payload, to: message.topic, retain: options.retain)
        unacknowledged.append((id, message.record.seq))
      }
      var acknowledged = Set<Int32>()
      while let next = unacknowledged.popFirst() {
        try wait(for: next.id, on: connection, among: &acknowledged)
        progress.writtenThrough = next.seq
      }
      lastUse = SystemClock.monotonic.now
    } catch {
      connection = nil
      if progress.writtenThrough == nil { throw SinkError(error.message) }
    }
    return progress
  }

  private func wait(for id: Int32, on connection: BrokerConnection, among acknowledged: inout Set<Int32>)
    throws(FetchError)
  {
    let deadline = SystemClock.monotonic.now + options.timeout
    while acknowledged.remove(id) == nil {
      guard SystemClock.monotonic.now < deadline, !context.isInterrupted() else {
        throw connection.fault(.timeout, "no acknowledgement within \(options.timeout.readable)")
      }
      for case .published(let id) in try connection.nextEvents() { acknowledged.insert(id) }
    }
  }

  private func openConnection() throws(FetchError) -> BrokerConnection {
    // No pings are sent between writes, so the broker drops a connection that has been idle for long.
    if SystemClock.monotonic.now - lastUse > BrokerConnection.keepAlive / 2 { close() }
    if let connection { return connection }
    let opened = try BrokerConnection(
      to: options.broker, clientID: options.clientID ?? BrokerConnection.randomClientID(), keepsSession: false,
      timeout: options.timeout, isCancelled: context.isInterrupted)
    connection = opened
    return opened
  }
}
