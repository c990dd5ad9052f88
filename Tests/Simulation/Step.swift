import TestSupport

/// What the model knows of a record that passes through a stream.
struct Value: Hashable, CustomStringConvertible {
  var id: String
  var n: Int
  var group: Int

  var description: String { "\(id)=\(n)" }
}

/// A step of a generated stream: how it is written, and what it must do to a whole sequence of records.
///
/// To add a step to the simulation, add a case here. The compiler then asks for the rest.
enum Step {
  case filter(divisor: Int)
  case map(plus: Int)
  case distinct
  case removeDuplicates
  case scan
  case dropFirst(Int)
  case prefix(Int)
  case collect(count: Int)
  case delay(seconds: Int)
  case flatMap(maxConcurrent: Int)
  /// Its service refuses some calls at first, and `retry.for` makes them again.
  case retriedFlatMap
  case debounce(seconds: Int)
  case throttle(seconds: Int)
  case window(count: Int)
  case alert
  /// An alert with `for`.
  case patientAlert(seconds: Int)

  /// How closely a step's output follows from its input alone.
  enum Promise {
    case exact
    /// The same records, in an order that depends on timing.
    case anyOrder
    /// Some of each group's records, in order, and always the last.
    case someEndingWithLast
    /// Some of each group's records, which in turn meet `isAlarming` and do not. The last agrees with the last that came.
    case alternating
  }

  /// The `when` of an alert.
  static func isAlarming(_ value: Value) -> Bool { value.n % 5 >= 3 }

  /// A step whose output does not depend on timing.
  static func exact(using random: inout SeededRandom) -> Step {
    let small = random.int(2...4)
    return random.pick([
      .filter(divisor: small), .map(plus: small), .distinct, .removeDuplicates, .scan, .dropFirst(small),
      .prefix(small * 5), .collect(count: small), .delay(seconds: random.int(1...90)), .flatMap(maxConcurrent: 1),
      .window(count: small), .alert,
    ])
  }

  /// A step whose output depends on timing, so that the model cannot follow it with another.
  static func lastOnly(using random: inout SeededRandom) -> Step {
    let seconds = random.int(1...60)
    return random.pick([
      .flatMap(maxConcurrent: 3), .retriedFlatMap, .debounce(seconds: seconds), .throttle(seconds: seconds),
      .patientAlert(seconds: seconds),
    ])
  }

  var isStateless: Bool {
    switch self {
    case .filter, .map: true
    default: false
    }
  }

  var promise: Promise {
    switch self {
    case .flatMap(let most) where most > 1: .anyOrder
    case .retriedFlatMap: .anyOrder
    case .debounce, .throttle: .someEndingWithLast
    case .patientAlert: .alternating
    default: .exact
    }
  }

  /// Its lines under `steps`. Each leaves the number that the model follows at `data.n`.
  var yaml: [String] {
    switch self {
    case .filter(let divisor): ["filter: .data.n % \(divisor) != 0"]
    case .map(let plus): ["map: {data.n: .data.n + \(plus)}"]
    case .distinct: ["distinct: {by: .data.n % 23}"]
    case .removeDuplicates: ["removeDuplicates: .data.n % 2"]
    case .scan: ["scan: {initial: 0, next: ($state + .data.n) % 1000}", "map: {data.n: .data.state}"]
    case .dropFirst(let count): ["dropFirst: \(count)"]
    case .prefix(let count): ["prefix: \(count)"]
    case .collect(let count):
      [
        "collect: {count: \(count)}",
        "map: {data: {n: '[.data.items[].data.n] | add', group: '.data.items[-1].data.group'}}",
      ]
    case .delay(let seconds): ["delay: \(seconds)s"]
    case .flatMap(let most): Self.call("maxConcurrent: \(most)", host: Services.doubler)
    case .retriedFlatMap: Self.call("retry: {attempts: 1, for: 30d}", host: Services.unsteadyDoubler)
    case .debounce(let seconds): ["debounce: \(seconds)s"]
    case .throttle(let seconds): ["throttle: \(seconds)s"]
    case .window(let count):
      [
        "window: {value: .data.n, count: \(count)}",
        "map: {data.n: '.data.window | (.sum + .min * 2 + .max * 3 + .first * 5) % 1000'}",
      ]
    case .alert: ["alert: {when: .data.n % 5 >= 3, clear: .data.n % 5 == 0}"]
    case .patientAlert(let seconds): ["alert: {when: .data.n % 5 >= 3, for: \(seconds)s}"]
    }
  }

  private static func call(_ options: String, host: String) -> [String] {
    [
      "flatMap: {plugin: http, \(options), into: more, with: {url: 'http://\(host)/{{ .data.n }}'}}",
      "map: {data.n: '.data.more[0].data.n'}",
    ]
  }

  /// What becomes of the last of `values`, which are all that the step has had in one group. Nil if it is dropped.
  func output(after values: [Value]) -> Value? {
    guard var value = values.last else { return nil }
    let earlier = values.dropLast()
    switch self {
    case .filter(let divisor): if value.n % divisor == 0 { return nil }
    case .map(let plus): value.n += plus
    case .distinct: if earlier.contains(where: { $0.n % 23 == value.n % 23 }) { return nil }
    case .removeDuplicates: if earlier.last.map({ $0.n % 2 }) == value.n % 2 { return nil }
    case .scan: value.n = values.reduce(0) { $0 + $1.n } % 1000
    case .dropFirst(let count): if values.count <= count { return nil }
    case .prefix(let count): if values.count > count { return nil }
    case .collect(let count):
      guard values.count % count == 0 else { return nil }
      value.n = values.suffix(count).reduce(0) { $0 + $1.n }
    case .flatMap, .retriedFlatMap: value.n *= 2
    case .window(let count):
      let numbers = values.suffix(count).map(\.n)
      let sorted = numbers.sorted()
      let extremes = sorted[0] * 2 + sorted[sorted.count - 1] * 3
      value.n = (numbers.reduce(0, +) + extremes + numbers[0] * 5) % 1000
    case .alert:
      let isFiring = earlier.last { Self.isAlarming($0) || $0.n % 5 == 0 }.map(Self.isAlarming) ?? false
      if isFiring ? value.n % 5 != 0 : !Self.isAlarming(value) { return nil }
    case .delay, .debounce, .throttle, .patientAlert: break
    }
    return value
  }
}
