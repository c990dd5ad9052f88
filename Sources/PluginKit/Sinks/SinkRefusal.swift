/// Why one record was not delivered. It is tried as `retry` says; then it is given up, and the error goes to `errors`.
public struct SinkRefusal: Error, Sendable {
  package var error: FetchError
  /// True if the sink cannot tell whether the record or the receiver is at fault. Without `retry` it gets three tries.
  package var mayPass: Bool
  /// True if another try would be of no use, whatever `retry` says. An expression gives the same result at every try.
  package var isFinal: Bool
  /// The pause that the receiver asks for before the next try.
  package var wait: Duration?

  /// - Parameter message: the cause, in the receiver's own words.
  public init(_ message: String) { self.init(FetchError(.plugin, message)) }

  package init(_ error: FetchError, mayPass: Bool = false) {
    self.error = error
    self.mayPass = mayPass
    isFinal = error.kind == .expression
  }
}
