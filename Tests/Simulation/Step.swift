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
  case debounce(seconds: Int)
  case throttle(seconds: Int)

  /// How closely a step's output follows from its input alone.
  enum Promise {
    case exact
    /// The same records, in an order that depends on timing.
    case anyOrder
    /// Some of each group's records, in order, and always the last.
    case someEndingWithLast
  }

  /// A step whose output does not depend on timing.
  static func exact(using random: inout SeededRandom) -> Step {
    let small = random.int(2...4)
    return random.pick([
      .filter(divisor: small), .map(plus: small), .distinct, .removeDuplicates, .scan, .dropFirst(small),
      .prefix(small * 5), .collect(count: small), .delay(seconds: random.int(1...90)), .flatMap(maxConcurrent: 1),
    ])
  }

  /// A step whose output depends on timing, so that the model cannot follow it with another.
  static func lastOnly(using random: inout SeededRandom) -> Step {
    let seconds = random.int(1...60)
    return random.pick([.flatMap(maxConcurrent: 3), .debounce(seconds: seconds), .throttle(seconds: seconds)])
  }

  var promise: Promise {
    switch self {
    case .flatMap(let most) where most > 1: .anyOrder
    case .debounce, .throttle: .someEndingWithLast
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
    case .flatMap(let most):
      [
        "flatMap: {plugin: http, maxConcurrent: \(most), into: more, with: {url: 'http://\(Services.doubler)/{{ .data.n }}'}}",
        "map: {data.n: '.data.more[0].data.n'}",
      ]
    case .debounce(let seconds): ["debounce: \(seconds)s"]
    case .throttle(let seconds): ["throttle: \(seconds)s"]
    }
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
    case .flatMap: value.n *= 2
    case .delay, .debounce, .throttle: break
    }
    return value
  }
}
