/// Names with values, in order: a query, a form or headers. A name may stand more than once.
public struct Parameters: Equatable, Sendable, ExpressibleByDictionaryLiteral {
  public var entries: [(name: String, value: String)]

  public init(_ entries: [(name: String, value: String)] = []) { self.entries = entries }

  /// An entry whose value is nil is left out.
  public init(dictionaryLiteral entries: (String, String?)...) {
    self.entries = entries.compactMap { name, value in value.map { (name, $0) } }
  }

  /// The first value of that name. Setting replaces all of them, and nil removes them.
  public subscript(name: String) -> String? {
    get { entries.first { $0.name == name }?.value }
    set {
      entries.removeAll { $0.name == name }
      if let newValue { entries.append((name, newValue)) }
    }
  }

  /// Sets a header in place of any that has this name, in any letter case.
  package mutating func replace(_ name: String, with value: String) {
    entries.removeAll { $0.name.isSameHeader(as: name) }
    entries.append((name, value))
  }

  /// Adds a header, unless one has this name already, in any letter case.
  package mutating func setUnlessGiven(_ name: String, _ value: String) {
    if !entries.contains(where: { $0.name.isSameHeader(as: name) }) { entries.append((name, value)) }
  }

  /// The value of a header, whatever the letter case of its name.
  package func header(_ name: String) -> String? { entries.first { $0.name.isSameHeader(as: name) }?.value }

  /// As a mapping, for expressions to read.
  package var json: JSON { .object(JSONObject(entries.map { ($0, .string($1)) })) }

  public static func == (left: Parameters, right: Parameters) -> Bool {
    left.entries.elementsEqual(right.entries, by: ==)
  }
}
