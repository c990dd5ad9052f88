import CTimeZones
import Glibc

/// The clocks of a place. A "moment" is Unix seconds. A "reading" is what the clocks show, held as the Unix seconds
/// at which UTC clocks would show the same.
enum TimeZone: Equatable, Sendable {
  /// The C library's, which obeys every form of `TZ`.
  case machine
  case named(String)

  init(_ name: String?) throws(CronError) {
    guard let name else {
      tzset()
      self = .machine
      return
    }
    // cctz would open any path.
    let isName = name.allSatisfy { $0.isLetter || $0.isNumber || "/_+-".contains($0) } && name.first?.isLetter == true
    guard isName, time_zone_exists(name) else { throw .unknownTimeZone(name) }
    self = .named(name)
  }

  func reading(at moment: Int) -> Int { moment + offset(at: moment) }

  /// When the clocks first show `reading`. If they skip it, this is the moment of the skip.
  func firstMoment(of reading: Int) -> Int {
    let candidates = possibleMoments(of: reading)
    if let exact = candidates.first(where: { self.reading(at: $0) == reading }) { return exact }
    var before = candidates[0]
    var after = candidates[1]
    while after - before > 1 {
      let middle = before + (after - before) / 2
      if self.reading(at: middle) < reading { before = middle } else { after = middle }
    }
    return after
  }

  /// When the clocks last show `reading`. It differs from `firstMoment` only for a reading that they repeat.
  func lastMoment(of reading: Int) -> Int {
    possibleMoments(of: reading).last { self.reading(at: $0) == reading } ?? firstMoment(of: reading)
  }

  /// The moments that `reading` stands for under the offsets of the day before and the day after, the earlier first.
  private func possibleMoments(of reading: Int) -> [Int] {
    [-86_400, 86_400].map { reading - offset(at: reading + $0) }.sorted()
  }

  private func offset(at moment: Int) -> Int {
    if case .named(let name) = self { return Int(time_zone_offset(name, Int64(moment))) }
    var moment = moment
    var parts = tm()
    localtime_r(&moment, &parts)
    return parts.tm_gmtoff
  }
}
