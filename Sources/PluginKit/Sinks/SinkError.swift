/// Why a sink cannot be made, or cannot go on for now.
package struct SinkError: Error, Equatable, CustomStringConvertible {
  package let description: String
  /// The pause that the receiver asks for before the next try.
  package let wait: Duration?
  /// After how many such faults in a row `run --once` stops waiting for the sink.
  package let triesOfOnce: Int

  package init(_ description: String, wait: Duration? = nil, triesOfOnce: Int = 1) {
    self.description = description
    self.wait = wait
    self.triesOfOnce = triesOfOnce
  }

  /// Runs calls to the store and the system, whose errors already say where and why.
  package static func wrapping<Result>(_ body: () throws -> Result) throws(SinkError) -> Result {
    do { return try body() } catch { throw SinkError("\(error)") }
  }
}
