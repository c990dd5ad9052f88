/// Finds the lines that have left a text or come into it, in a time that grows no faster than the text.
enum LineDiff {
  /// The search for the shortest list of changes takes this many steps for each line, up to `mostSteps`.
  private static let stepsForEachLine = 256
  private static let mostSteps = 4_000_000

  /// Each line that has left after a `-`, and each that has come after a `+`, in the order of the texts.
  /// It is nil if neither text has several lines.
  static func lines(from old: String, to new: String) -> [String]? {
    let before = lines(of: old)
    let after = lines(of: new)
    guard before.count > 1 || after.count > 1 else { return nil }
    var changes: [String] = []
    var next = (old: 0, new: 0)
    for kept in keptLines(before, after) + [(old: before.count, new: after.count)] {
      changes += before[next.old..<kept.old].map { "-" + $0.text }
      changes += after[next.new..<kept.new].map { "+" + $0.text }
      next = (kept.old + 1, kept.new + 1)
    }
    return changes
  }

  private static func lines(of text: String) -> [ByteKey] {
    var lines = text.utf8.split(separator: UInt8(ascii: "\n"), omittingEmptySubsequences: false)
    if lines.last?.isEmpty == true { lines.removeLast() }
    return lines.map { ByteKey(String(decoding: $0, as: UTF8.self)) }
  }

  /// The places of the lines that both texts have in the same order.
  private static func keptLines(_ before: [ByteKey], _ after: [ByteKey]) -> [(old: Int, new: Int)] {
    // A line that only one text has is certain to be a change. Leaving those out makes most searches trivial.
    let numbers = Dictionary(zip(before, before.indices)) { first, _ in first }
    let new = after.indices.compactMap { place in numbers[after[place]].map { (place: place, number: $0) } }
    let shared = Set(new.map { $0.number })
    let old = before.indices.compactMap { place -> (place: Int, number: Int)? in
      guard let number = numbers[before[place]], shared.contains(number) else { return nil }
      return (place, number)
    }
    return matches(old.map { $0.number }, new.map { $0.number }).map { (old[$0.old].place, new[$0.new].place) }
  }

  /// If the search gives up, only the common start and end match, and all between them counts as changed.
  private static func matches(_ old: [Int], _ new: [Int]) -> [(old: Int, new: Int)] {
    let start = zip(old, new).prefix { $0 == $1 }.count
    let end = zip(old[start...].reversed(), new[start...].reversed()).prefix { $0 == $1 }.count
    let middle = longestCommonSubsequence(Array(old[start..<old.count - end]), Array(new[start..<new.count - end]))
    var pairs: [(old: Int, new: Int)] = (0..<start).map { ($0, $0) }
    for pair in middle ?? [] { pairs.append((pair.old + start, pair.new + start)) }
    for offset in -end..<0 { pairs.append((old.count + offset, new.count + offset)) }
    return pairs
  }

  /// Myers's algorithm. It returns nil if it runs out of steps.
  private static func longestCommonSubsequence(_ old: [Int], _ new: [Int]) -> [(old: Int, new: Int)]? {
    let size = old.count + new.count
    var stepsLeft = 2 * size + min(stepsForEachLine * size, mostSteps)
    // `rounds[edits][added]` is how far into `old` that many edits get, if `added` of them take a line from `new`.
    var rounds: [[Int]] = []
    while stepsLeft > 0 {
      let edits = rounds.count
      var round: [Int] = []
      for added in 0...edits where stepsLeft > 0 {
        let shift = 2 * added - edits
        var place = rounds.last.map { step(to: added, after: $0).place } ?? 0
        stepsLeft -= 1
        while place < old.count, place + shift < new.count, old[place] == new[place + shift] {
          place += 1
          stepsLeft -= 1
        }
        round.append(place)
        if place >= old.count && place + shift >= new.count { return traceBack(rounds + [round], added: added) }
      }
      rounds.append(round)
    }
    return nil
  }

  /// The better of the two edits that lead on from the last round: where it comes from, and its place in `old`.
  private static func step(to added: Int, after last: [Int]) -> (from: Int, place: Int) {
    let takesNewLine = added == last.count || (added > 0 && last[added - 1] > last[added])
    return takesNewLine ? (added - 1, last[added - 1]) : (added, last[added] + 1)
  }

  private static func traceBack(_ rounds: [[Int]], added: Int) -> [(old: Int, new: Int)] {
    var pairs: [(old: Int, new: Int)] = []
    var added = added
    for edits in rounds.indices.reversed() {
      let edit = edits == 0 ? (from: 0, place: 0) : step(to: added, after: rounds[edits - 1])
      for place in (edit.place..<rounds[edits][added]).reversed() { pairs.append((place, place + 2 * added - edits)) }
      added = edit.from
    }
    return pairs.reversed()
  }
}
