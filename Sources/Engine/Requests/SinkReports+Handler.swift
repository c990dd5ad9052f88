import Configuration
import Control

extension SinkErrorReport: SessionRequest {
  var recipient: Recipient { .owner(of: BuiltInStream.errors) }

  func apply(in session: Session, askedAt: Instant?) {
    let lost = parent.map { id in
      var record = Record(Item(kind: "item", id: id.text ?? "", data: [:]), feed: sink, plugin: nil, fetchedAt: "")
      record[extra: .each] = each
      return record
    }
    session.errors.report(error, of: sink, costing: lost)
  }
}

extension SinkHealthReport: SessionRequest {
  var recipient: Recipient { .owner(of: BuiltInStream.health) }

  func apply(in session: Session, askedAt: Instant?) {
    let state = isFailing ? Health.failing : .ok
    let item = Item(
      kind: "health", id: sink, title: "\(sink) is \(state.rawValue)", summary: message,
      data: ["state": .string(state.rawValue), "message": .string(message)])
    var record = Record(item, feed: sink, plugin: nil, fetchedAt: session.now.iso8601Milliseconds)
    record[.stream] = .string(BuiltInStream.health)
    session.publish(record.masked(by: session.log.secrets), from: BuiltInStream.health)
  }
}
