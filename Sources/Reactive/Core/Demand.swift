/// How many values a subscriber is ready for. Sums saturate at `unlimited`, differences at `none`.
public struct Demand: Hashable, Comparable, Sendable, CustomStringConvertible {
  private let count: Int

  public static let none = Demand(count: 0)
  public static let unlimited = Demand(count: .max)

  /// A demand for this many values. A negative number counts as none.
  public static func max(_ count: Int) -> Demand { Demand(count: Swift.max(count, 0)) }

  /// The number of values, or nil if it is unlimited.
  public var max: Int? { count == .max ? nil : count }

  public var description: String { count == .max ? "unlimited" : "max(\(count))" }

  public static func < (left: Demand, right: Demand) -> Bool { left.count < right.count }

  public static func + (left: Demand, right: Demand) -> Demand {
    let (sum, overflow) = left.count.addingReportingOverflow(right.count)
    return overflow ? .unlimited : Demand(count: sum)
  }

  public static func - (left: Demand, right: Demand) -> Demand {
    left.count == .max ? left : .max(left.count - right.count)
  }

  public static func * (demand: Demand, factor: Int) -> Demand {
    let (product, overflow) = demand.count.multipliedReportingOverflow(by: Swift.max(factor, 0))
    return overflow ? .unlimited : Demand(count: product)
  }

  public static func += (left: inout Demand, right: Demand) { left = left + right }
  public static func -= (left: inout Demand, right: Demand) { left = left - right }
}

// A number stands for that many values. `unlimited` is more than any number.
extension Demand {
  public static func + (demand: Demand, count: Int) -> Demand { demand + .max(count) }
  public static func - (demand: Demand, count: Int) -> Demand { demand - .max(count) }
  public static func += (demand: inout Demand, count: Int) { demand = demand + count }
  public static func -= (demand: inout Demand, count: Int) { demand = demand - count }
  public static func *= (demand: inout Demand, factor: Int) { demand = demand * factor }

  public static func == (demand: Demand, count: Int) -> Bool { demand.max == count }
  public static func != (demand: Demand, count: Int) -> Bool { demand.max != count }
  public static func < (demand: Demand, count: Int) -> Bool { demand.count < count }
  public static func > (demand: Demand, count: Int) -> Bool { demand.max == nil || demand.count > count }
  public static func <= (demand: Demand, count: Int) -> Bool { !(demand > count) }
  public static func >= (demand: Demand, count: Int) -> Bool { !(demand < count) }

  public static func == (count: Int, demand: Demand) -> Bool { demand == count }
  public static func != (count: Int, demand: Demand) -> Bool { demand != count }
  public static func < (count: Int, demand: Demand) -> Bool { demand > count }
  public static func > (count: Int, demand: Demand) -> Bool { demand < count }
  public static func <= (count: Int, demand: Demand) -> Bool { demand >= count }
  public static func >= (count: Int, demand: Demand) -> Bool { demand <= count }
}
