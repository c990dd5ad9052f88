/// The streams that every configuration has.
package enum BuiltInStream {
  package static let errors = "errors"
  package static let health = "health"
}
