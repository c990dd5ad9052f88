/// The name that `typed` is most likely a slip for; nil if none is near.
///
/// Letter case is ignored, and two swapped letters count as one edit. Of names equally near, the first in the
/// alphabet is taken, so that a message does not depend on the order of a set.
package func nearestName(to typed: String, among names: some Sequence<String>) -> String? {
  let wanted = Bytes(typed.lowercased().utf8)
  let allowed = min(wanted.count < 5 ? 1 : wanted.count < 9 ? 2 : 3, max(wanted.count - 1, 0))
  var best: (edits: Int, name: String)?
  for name in names {
    let candidate = Bytes(name.lowercased().utf8)
    guard abs(candidate.count - wanted.count) <= allowed else { continue }
    let found = (edits: edits(from: wanted, to: candidate), name: name)
    if found.edits <= allowed, best.map({ found < $0 }) ?? true { best = found }
  }
  return best?.name
}

private func edits(from first: Bytes, to second: Bytes) -> Int {
  var row = Array(0...second.count)
  var above = row
  var twoAbove = row
  for i in first.indices {
    twoAbove = above
    above = row
    row[0] = i + 1
    for j in second.indices {
      row[j + 1] = min(above[j + 1] + 1, row[j] + 1, above[j] + (first[i] == second[j] ? 0 : 1))
      if i > 0, j > 0, first[i] == second[j - 1], first[i - 1] == second[j] {
        row[j + 1] = min(row[j + 1], twoAbove[j - 1] + 1)
      }
    }
  }
  return row[second.count]
}

/// The end of a message about an unknown name: the nearest one, else the advice if there is any.
package func hint(for typed: String, among names: some Sequence<String>, otherwise advice: String? = nil) -> String {
  (nearestName(to: typed, among: names).map { "did you mean '\($0)'?" } ?? advice).map { "; " + $0 } ?? ""
}
