import JSONValue

/// Why a body, or one line of it, cannot be read, and where.
package struct FormatError: Error, Equatable, CustomStringConvertible {
  package let description: String
  /// The body may be valid, but it is past a limit.
  package let isLimit: Bool

  package init(_ description: String, isLimit: Bool = false) {
    self.description = description
    self.isLimit = isLimit
  }

  package init(_ error: JSONError) { self.init("bad JSON: \(error)", isLimit: error.isTooDeep) }

  /// The same error, with the name of the file that it is about in front.
  package func inFile(_ name: String) -> FormatError { FormatError("\(name): \(description)", isLimit: isLimit) }
}
