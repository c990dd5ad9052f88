import Configuration
import Control

extension SinkErrorReport: SessionRequest {
  var recipient: Recipient { .owner(of: BuiltInStream.errors) }

  func apply(in session: Session, askedAt: Instant?) {
    session.errors.report(error, ofSink: sink, parent: parent, each: each)
  }
}

extension SinkHealthReport: SessionRequest {
  var recipient: Recipient { .owner(of: BuiltInStream.health) }

  func apply(in session: Session, askedAt: Instant?) {
    session.errors.reportHealth(ofSink: sink, isFailing: isFailing, message: message)
  }
}
