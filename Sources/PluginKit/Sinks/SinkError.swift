/// Why a sink cannot be made, or cannot go on for now.
package struct SinkError: Error, Equatable, CustomStringConvertible {
  package let description: String

  package init(_ description: String) { self.description = description }

  /// Runs calls to the store and the system, whose errors already say where and why.
  package static func wrapping<Result>(_ body: () throws -> Result) throws(SinkError) -> Result {
    do { return try body() } catch { throw SinkError("\(error)") }
  }
}
