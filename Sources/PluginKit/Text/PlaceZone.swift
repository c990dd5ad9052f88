import CTimeZones
import Platform

/// A time zone whose offset depends on the date: a name such as `Europe/Paris`, or `ET` as American papers write it.
struct PlaceZone {
  private let name: String

  private static let northAmerican = [
    "AT": "America/Halifax", "ET": "America/New_York", "CT": "America/Chicago", "MT": "America/Denver",
    "PT": "America/Los_Angeles",
  ]

  /// Takes the name of a zone. If there is none at the cursor, it returns nil and the cursor is of no further use.
  init?(from cursor: inout TextCursor) {
    let word = cursor.take { $0.isASCIILetter }
    guard cursor.isAt("/") else {
      guard word.count == 2, cursor.isAtEnd, let name = Self.northAmerican[word.text] else { return nil }
      self.name = name
      return
    }
    name = word.text + cursor.take { $0.isASCIILetter || $0.isASCIIDigit || "/_+-".utf8.contains($0) }.text
    // cctz opens any path, and remembers every name that it was asked for. So it is asked only about real files.
    guard !word.isEmpty, !name.holds("//"), Files.exists("/usr/share/zoneinfo/" + name), time_zone_exists(name) else {
      return nil
    }
  }

  /// The moment at which the zone's clocks show a time, which is given as the Unix seconds that it would be in UTC.
  func unixSeconds(of clockTime: Int) -> Int {
    let estimate = clockTime - Int(time_zone_offset(name, Int64(clockTime)))
    return clockTime - Int(time_zone_offset(name, Int64(estimate)))
  }
}
