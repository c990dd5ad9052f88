/// Marks the places where reading has been corrected since the first release.
///
/// A stored state has hashes of items as that release read them. An item that a correction touches is therefore read a
/// second time with corrections off, which gives its `formerReading`.
package struct Corrections {
  private let areOn: Bool
  /// Whether any correction has had its turn, so that the two readings may differ.
  package private(set) var wereApplied = false

  package init(areOn: Bool = true) { self.areOn = areOn }

  /// Call this where a correction would change the result. Returns whether to make that correction.
  package mutating func apply() -> Bool {
    wereApplied = true
    return areOn
  }
}
