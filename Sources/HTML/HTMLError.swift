/// Why a page cannot be read, or a selector is wrong.
package struct HTMLError: Error, Equatable, CustomStringConvertible {
  package let description: String
  /// Whether the page is past one of the limits.
  package let isLimit: Bool
  /// Whether that limit is the one on nesting.
  package let isTooDeep: Bool

  init(_ description: String, isLimit: Bool = false, isTooDeep: Bool = false) {
    self.description = description
    self.isLimit = isLimit
    self.isTooDeep = isTooDeep
  }
}
