import Expressions
import Platform

/// A stored record on its way to a sink.
public struct SinkRecord: Sendable {
  public let seq: Int
  public let stream: String
  /// When it was stored, in milliseconds since 1970.
  package let time: Int
  /// Its JSON from `"feed":` to the closing brace.
  package let body: ArraySlice<UInt8>
  /// True if it comes from `resend --failed`, and so out of the journal's order.
  package var wasGivenUp = false

  package init(seq: Int, stream: String, time: Int, body: ArraySlice<UInt8>) {
    self.seq = seq
    self.stream = stream
    self.time = time
    self.body = body
  }

  /// The whole record as JSON, without a line end.
  package var line: Bytes {
    var bytes = Bytes()
    bytes.reserveCapacity(body.count + 64)
    var splicer = Splicer()
    splicer.append(self, to: &bytes)
    return bytes
  }

  /// The record as expressions read it.
  public func json() throws(FetchError) -> JSON {
    guard let json = try? JSON(parsing: line, maxDepth: JSON.ownDepth) else {
      throw FetchError(.decoding, "the stored record cannot be read")
    }
    return json
  }

  /// In a sink's templates `now` is when the record was stored, so that every try gives the same result.
  package var scope: Scope { Scope(now: Instant(unixMilliseconds: time)) }

  /// - Parameter variables: those that the sink's options were read with, such as a `plugin.yaml`'s `$options`.
  package func scope(with variables: JSONObject) -> Scope {
    var scope = scope
    scope.variables = variables
    return scope
  }
}

/// Writes records as JSON by putting `seq` and `stream` before their stored bodies, with no parsing.
package struct Splicer {
  private static let opening = Bytes(#"{"seq":"#.utf8)
  /// The last record's stream, and its JSON. Neighbours mostly share it.
  private var stream: String?
  private var streamMember = Bytes()

  package init() {}

  package mutating func append(_ record: SinkRecord, to bytes: inout Bytes) {
    appendStart(of: record, to: &bytes)
    bytes += record.body
  }

  /// Appends all that comes before the record's body.
  package mutating func appendStart(of record: SinkRecord, to bytes: inout Bytes) {
    if record.stream != stream {
      stream = record.stream
      streamMember = Bytes(#","stream":\#(JSON.string(record.stream)),"#.utf8)
    }
    bytes += Self.opening
    bytes += String(record.seq).utf8
    bytes += streamMember
  }
}
