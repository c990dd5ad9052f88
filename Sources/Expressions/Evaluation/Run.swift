import JSONValue
import Platform

/// An error of jq's own kind: a value, which `try` can catch.
struct Failure: Error {
  let value: JSON

  init(value: JSON) { self.value = value }
  init(_ message: String) { value = .string(message) }
  init(_ subject: JSON, _ complaint: String) { self.init("\(subject.described) \(complaint)") }
  init(_ left: JSON, _ right: JSON, _ complaint: String) {
    self.init("\(left.described) and \(right.described) \(complaint)")
  }
}

/// A limit that an evaluation has reached. Nothing in the expression can catch it.
enum Limit: Error {
  case steps, memory, recursion, valueDepth, backtracking
  /// The HTML that `css` reads is past a limit, which the text names.
  case html(String)

  var message: String {
    switch self {
    case .steps: "the expression takes too many steps"
    case .memory: "the expression needs too much memory"
    case .recursion: "the expression recurses too deeply"
    case .valueDepth: "the expression builds a value deeper than \(Expression.maxValueDepth) levels"
    case .backtracking: "the regular expression backtracks too much"
    case .html(let reason): reason
    }
  }
}

/// One evaluation of an expression: what it reads, and how much it may still spend.
///
/// It starts with an allowance that is ample for a record. Only when that runs out is the input weighed, and more
/// granted in proportion, so that a large body gets what it needs and a small one pays nothing for the weighing.
final class Run {
  private static let baseSteps = 5_000_000
  private static let baseMemory = 128 << 20
  private static let stepsPerByte = 3
  private static let memoryPerByte = 16

  let scope: Scope
  /// The place in the source of the latest operation that can fail.
  @exclusivity(unchecked) var place = 0
  /// Regular expressions that were computed rather than written out.
  var regexes: [Regex.Key: Regex] = [:]
  @exclusivity(unchecked) var stopwatch = Stopwatch()
  @exclusivity(unchecked) private(set) var memoryLeft = Run.baseMemory
  @exclusivity(unchecked) private var stepsLeft = Run.baseSteps
  /// Without it, a result is a part of the input or of no more depth, and needs no check.
  @exclusivity(unchecked) private var hasNested = false
  @exclusivity(unchecked) private var levelsToNextProbe = 64
  private var dice: UInt64 = 1
  /// The last few large values that were measured, since a loop often puts the same one into each of its results.
  private var probed: [(value: JSON, levels: Int)] = []
  private var inputWeight: Int?
  private let input: JSON
  private let stack = StackGuard()

  init(_ input: JSON, in scope: Scope) {
    self.input = input
    self.scope = scope
  }

  /// Counts one step of something that may recurse.
  @inline(__always) func step() throws {
    try spend(1)
    if stack.isExhausted { throw Limit.recursion }
  }

  @inline(__always) func spend(_ steps: Int) throws {
    stepsLeft &-= steps
    if stepsLeft < 0 { try grantMore() }
  }

  /// Counts a quick pass over text.
  @inline(__always) func scan(bytes: Int) throws { try spend(bytes >> 4) }

  /// Counts memory, best before it is taken. What is freed again is not given back, but see `settle`.
  @inline(__always) func allocate(bytes: Int) throws {
    memoryLeft &-= bytes
    stepsLeft &-= bytes >> 6
    if memoryLeft | stepsLeft < 0 { try grantMore() }
  }

  @inline(__always) func allocate(elements: Int) throws { try allocate(bytes: elements &* 32) }
  @inline(__always) func allocate(members: Int) throws { try allocate(bytes: members &* 64) }

  /// Gives back what a loop has taken since `mark`, beyond what its state can still hold.
  func settle(since mark: inout (start: Int, last: Int), keeping state: JSON) throws {
    guard mark.last - memoryLeft > 32 << 20 else { return }
    let held = try weigh(state, levels: Expression.maxValueDepth, upTo: mark.start - memoryLeft)
    memoryLeft = max(memoryLeft, mark.start - held * 4)
    mark.last = memoryLeft
  }

  /// Notes that `value` is being put `levels` deep into another.
  ///
  /// Measuring every value would make loops quadratic, so one in about 64 is, at uneven intervals. A value that keeps
  /// growing is caught long before freeing it could exhaust the stack, and `release` is exact.
  @inline(__always) func nest(_ value: JSON, levels: Int = 1) throws {
    guard levels > 0 else { return }
    hasNested = true
    guard value.isContainer || levels > 1 else { return }
    levelsToNextProbe &-= levels
    if levelsToNextProbe < 0 { try probe(value, levels: levels) }
  }

  private func probe(_ value: JSON, levels: Int) throws {
    dice = dice &* 6_364_136_223_846_793_005 &+ 1_442_695_040_888_963_407
    levelsToNextProbe = Int(dice >> 57)
    if probed.contains(where: { levels <= $0.levels && value.isIdentical(to: $0.value) }) { return }
    guard try weigh(value, levels: Expression.maxValueDepth - levels) > 4096 else { return }
    probed = probed.suffix(3) + [(value, levels)]
  }

  /// Notes that parts of a value may now stand in it more than once.
  @inline(__always) func noteSharing() { hasNested = true }

  /// Checks a result. Parts of it may be shared, so that it is far larger to write than it was to build.
  @inline(__always) func release(_ result: JSON) throws {
    guard hasNested else { return }
    try allocate(bytes: try weigh(result, levels: Expression.maxValueDepth, upTo: .max))
  }

  /// About how many bytes the value takes as JSON. It stops counting once past `enough`.
  func weigh(_ value: JSON, levels: Int = Expression.maxValueDepth, upTo enough: Int = .max) throws -> Int {
    guard value.isContainer else {
      guard levels >= 0 else { throw Limit.valueDepth }
      return value.ownWeight
    }
    guard levels > 0 else { throw Limit.valueDepth }
    try step()
    var weight = 16
    if case .array(let elements) = value {
      try spend(elements.count >> 2)
      for element in elements where weight <= enough { weight += try weigh(element, levels: levels - 1, upTo: enough) }
    } else if case .object(let object) = value {
      try spend(object.count >> 2)
      for member in object where weight <= enough {
        weight += try member.key.utf8.count + 8 + weigh(member.value, levels: levels - 1, upTo: enough)
      }
    }
    return weight
  }

  private func grantMore() throws {
    if inputWeight == nil {
      let steps = stepsLeft
      inputWeight = 0
      stepsLeft = 1 << 28
      let read = JSON.array([input, .object(scope.variables)])
      let weight = (try? weigh(read, levels: .max)) ?? 0
      inputWeight = weight
      stepsLeft = steps + weight * Self.stepsPerByte
      memoryLeft += weight * Self.memoryPerByte
    }
    if memoryLeft < 0 { throw Limit.memory }
    if stepsLeft < 0 { throw Limit.steps }
  }
}

extension JSON {
  @inline(__always) fileprivate var ownWeight: Int {
    switch self {
    case .string(let text), .number(.literal(let text)): 8 + text.utf8.count
    default: 8
    }
  }
}
