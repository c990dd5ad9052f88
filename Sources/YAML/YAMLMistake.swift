/// One thing that is wrong in a YAML file, in words that say what to change.
package struct YAMLMistake: Sendable {
  package let message: String
  package let position: Position
  /// The file may be valid, but it is past a limit.
  package let isLimit: Bool

  init(_ message: String, at position: Position, isLimit: Bool = false) {
    self.message = message
    self.position = position
    self.isLimit = isLimit
  }
}
