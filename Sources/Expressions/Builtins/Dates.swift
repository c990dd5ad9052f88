import CLinux
import Glibc
import JSONValue
import Platform

/// The builtins of dates. A broken-down time is `[year, month from 0, day, hour, minute, second, weekday, yearday]`.
extension Builtin {
  private static let isoFormat: JSON = "%Y-%m-%dT%H:%M:%SZ"

  static var dates: Table {
    let toDate = unary { try format($0, as: isoFormat, isLocal: false, $1) }
    return [
      ("todate/0", toDate),
      ("todateiso8601/0", toDate),
      ("fromdate/0", unary(fromDate)),
      ("fromdateiso8601/0", unary(fromDate)),
      ("gmtime/0", unary { try brokenDown($0, isLocal: false, $1) }),
      ("localtime/0", unary { try brokenDown($0, isLocal: true, $1) }),
      ("strftime/1", binary { try format($0, as: $1, isLocal: false, $2) }),
      ("strflocaltime/1", binary { try format($0, as: $1, isLocal: true, $2) }),
      (
        "strptime/1",
        binary { input, format, run in
          let (time, rest) = try parse(input, as: format, run)
          guard rest.utf8.first.map({ isspace(Int32($0)) != 0 }) ?? true else { throw mismatch(input, format) }
          return .array(time.fields() + (rest.isEmpty ? [] : [.string(rest)]))
        }
      ),
      (
        "mktime/0",
        unary { input, run in
          guard input.array != nil else { throw Failure("mktime requires array inputs") }
          guard var time = tm(fields: input) else { throw Failure("mktime requires parsed datetime inputs") }
          try run.spend(8)
          return JSON(timegm(&time))
        }
      ),
    ]
  }

  private static func brokenDown(_ input: JSON, isLocal: Bool, _ run: Run) throws -> JSON {
    guard let seconds = input.double else {
      throw Failure("\(isLocal ? "localtime" : "gmtime")() requires numeric inputs")
    }
    try run.allocate(elements: 16)
    return .array(try tm(unixSeconds: seconds, isLocal: isLocal).fields(fraction: seconds - seconds.rounded(.down)))
  }

  private static func format(_ input: JSON, as format: JSON, isLocal: Bool, _ run: Run) throws -> JSON {
    let name = isLocal ? "strflocaltime/1" : "strftime/1"
    guard var time = try input.double.map({ try tm(unixSeconds: $0, isLocal: isLocal) }) ?? tm(fields: input) else {
      throw Failure("\(name) requires parsed datetime inputs")
    }
    guard let format = format.string else { throw Failure("\(name) requires a string format") }
    try run.spend(16 + format.utf8.count)
    let seconds = isLocal ? mktime(&time) : timegm(&time)
    // The C library would take the time as local for `%s`.
    var pattern = Bytes()
    var isAfterPercent = false
    for byte in format.utf8 {
      if isAfterPercent, byte == UInt8(ascii: "s") {
        pattern.replaceSubrange((pattern.count - 1)..., with: String(seconds).utf8)
      } else {
        pattern.append(byte)
      }
      isAfterPercent = !isAfterPercent && byte == UInt8(ascii: "%")
    }
    try run.allocate(bytes: pattern.count * 16)
    var text = Bytes(repeating: 0, count: 128 + pattern.count * 16)
    let count = strftime(&text, text.count, pattern.text, &time)
    return .string(String(decoding: text[..<count], as: UTF8.self))
  }

  private static func parse(_ input: JSON, as format: JSON, _ run: Run) throws -> (time: tm, rest: String) {
    guard let text = input.string, let pattern = format.string else {
      throw Failure("strptime/1 requires string inputs and arguments")
    }
    try run.spend(16 + pattern.utf8.count + text.utf8.count >> 4)
    try run.allocate(bytes: 256 + text.utf8.count)
    var time = tm()
    guard let rest = text.withCString({ linux_parse_time($0, pattern, &time).map { String(cString: $0) } }) else {
      throw mismatch(input, format)
    }
    return (time, rest)
  }

  private static func mismatch(_ input: JSON, _ format: JSON) -> Failure {
    Failure("date \(input.brief(limit: 80)) does not match format \(format.brief(limit: 80))")
  }

  /// Unlike jq's, it also takes a fraction of a second, as in a record's `fetchedAt`, and an offset from UTC.
  private static func fromDate(_ input: JSON, _ run: Run) throws -> JSON {
    guard input.string != nil else { throw Failure("strptime/1 requires string inputs and arguments") }
    do {
      var (time, rest) = try parse(input, as: "%Y-%m-%dT%H:%M:%S", run)
      var seconds = Double(timegm(&time))
      if rest.hasPrefix(".") {
        let digits = String(decoding: rest.utf8.dropFirst().prefix(while: \.isASCIIDigit), as: UTF8.self)
        seconds += Double("0." + digits) ?? 0
        rest = String(decoding: rest.utf8.dropFirst(1 + digits.utf8.count), as: UTF8.self)
      }
      let (zone, extra) = try parse(.string(rest), as: "%z", run)
      if extra.allSatisfy(\.isWhitespace) { return JSON(computed: seconds - Double(zone.tm_gmtoff)) }
    } catch is Failure {}
    throw mismatch(input, isoFormat)
  }
}

extension tm {
  fileprivate init(unixSeconds: Double, isLocal: Bool) throws {
    self.init()
    var seconds = Int(saturating: unixSeconds)
    guard !unixSeconds.isNaN, (isLocal ? localtime_r(&seconds, &self) : gmtime_r(&seconds, &self)) != nil else {
      throw Failure("error converting number of seconds since epoch to datetime")
    }
  }

  /// Fields that are left out at the end are 0.
  fileprivate init?(fields: JSON) {
    guard let given = fields.array?.prefix(8), given.allSatisfy({ $0.double?.isNaN == false }) else { return nil }
    func field(_ place: Int, less base: Double = 0) -> Int32 {
      Int32(clamping: Int(saturating: (fields[place].double ?? base) - base))
    }
    self.init()
    tm_year = field(0, less: 1900)
    tm_mon = field(1)
    tm_mday = field(2)
    tm_hour = field(3)
    tm_min = field(4)
    tm_sec = field(5)
    tm_isdst = -1
  }

  fileprivate func fields(fraction: Double = 0) -> [JSON] {
    let numbers = [Double(tm_year) + 1900, Double(tm_mon), Double(tm_mday), Double(tm_hour), Double(tm_min)]
    return (numbers + [Double(tm_sec) + fraction, Double(tm_wday), Double(tm_yday)]).map(JSON.init(computed:))
  }
}
