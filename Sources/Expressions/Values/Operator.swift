import JSONValue
import Platform

/// An operator that makes one value of two.
enum Operator: String {
  case add = "+"
  case subtract = "-"
  case multiply = "*"
  case divide = "/"
  case remainder = "%"
  case equal = "=="
  case unequal = "!="
  case less = "<"
  case atMost = "<="
  case greater = ">"
  case atLeast = ">="
  /// Only as `//=`; alone it may have many results.
  case otherwise = "//"

  func apply(to left: inout JSON, _ right: JSON, _ run: Run) throws {
    switch self {
    case .equal: left = .bool(try run.equal(left, right))
    case .unequal: left = .bool(try !run.equal(left, right))
    case .less: left = .bool(try run.compare(left, right) < 0)
    case .atMost: left = .bool(try run.compare(left, right) <= 0)
    case .greater: left = .bool(try run.compare(left, right) > 0)
    case .atLeast: left = .bool(try run.compare(left, right) >= 0)
    case .otherwise: if !left.isTruthy { left = right }
    case .add, .subtract, .multiply, .divide, .remainder:
      if case .number(let first) = left, case .number(let second) = right {
        try run.spend(first.cost + second.cost)
        left = .number(try reckon(first, second))
      } else if self == .add {
        try run.add(right, to: &left)
      } else {
        try combine(&left, right, run)
      }
    }
  }

  /// Integers stay exact for as long as they fit in 64 bits.
  private func reckon(_ left: JSONNumber, _ right: JSONNumber) throws -> JSONNumber {
    if case .integer(let left) = left, case .integer(let right) = right, let exact = exactly(left, right) {
      return .integer(exact)
    }
    let first = left.double
    let second = right.double
    switch self {
    case .add: return JSONNumber(first + second)
    case .subtract: return JSONNumber(first - second)
    case .multiply: return JSONNumber(first * second)
    case .divide:
      guard second != 0 else {
        throw Failure(.number(left), .number(right), "cannot be divided because the divisor is zero")
      }
      return JSONNumber(first / second)
    default:
      if first.isNaN || second.isNaN { return .double(.nan) }
      let divisor = Int(saturating: second)
      guard divisor != 0 else {
        throw Failure(.number(left), .number(right), "cannot be divided (remainder) because the divisor is zero")
      }
      return .integer(divisor == -1 ? 0 : Int(saturating: first) % divisor)
    }
  }

  private func exactly(_ left: Int, _ right: Int) -> Int? {
    let result: (partialValue: Int, overflow: Bool) =
      switch self {
      case .add: left.addingReportingOverflow(right)
      case .subtract: left.subtractingReportingOverflow(right)
      case .multiply: left.multipliedReportingOverflow(by: right)
      case .divide: right > 0 && left % right == 0 ? (left / right, false) : (0, true)
      default: left.remainderReportingOverflow(dividingBy: right)
      }
    return result.overflow ? nil : result.partialValue
  }

  private func combine(_ left: inout JSON, _ right: JSON, _ run: Run) throws {
    if self == .multiply, left.object != nil, case .object(let other) = right {
      return try run.merge(other, into: &left)
    }
    switch (self, left, right) {
    case (.subtract, .array(let elements), .array(let unwanted)):
      try run.allocate(elements: elements.count)
      let sorted = try run.sorted(unwanted)
      left = .array(try elements.filter { try run.search(sorted, for: $0) < 0 })
    case (.multiply, .string(let text), .number(let times)), (.multiply, .number(let times), .string(let text)):
      guard times.double >= 0 else {
        left = .null
        return
      }
      let count = text.isEmpty ? 0 : Int(min(times.double, 0x1p40))
      try run.allocate(bytes: Int(min(Double(count) * Double(text.utf8.count), 0x1p50)))
      try run.scan(bytes: count)
      left = .string(String(repeating: text, count: count))
    case (.divide, .string(let text), .string(let separator)): left = try run.split(text, at: separator)
    case (.subtract, _, _): throw Failure(left, right, "cannot be subtracted")
    case (.multiply, _, _): throw Failure(left, right, "cannot be multiplied")
    case (.divide, _, _): throw Failure(left, right, "cannot be divided")
    default: throw Failure(left, right, "cannot be divided (remainder)")
    }
  }
}

extension Run {
  /// `+` for all but two numbers. It appends in place unless `sum` is shared.
  fileprivate func add(_ addend: JSON, to sum: inout JSON) throws {
    if sum.isNull {
      sum = addend
      return
    }
    switch addend {
    case .null: return
    case .string(let more) where sum.string != nil:
      var text = sum.take().string ?? ""
      let count = text.utf8.count
      let before = text.withBytes { $0.baseAddress }
      try allocate(bytes: more.utf8.count)
      text += more
      if text.withBytes({ $0.baseAddress }) != before { try allocate(bytes: count) }
      sum = .string(text)
    case .array(let more) where sum.array != nil:
      try allocate(elements: more.count)
      noteSharing()
      try editArray(&sum) { $0 += more }
    case .object(let more) where sum.object != nil:
      try allocate(members: more.count)
      try editObject(&sum) { object in
        for (key, value) in more {
          try scan(bytes: key.utf8.count + 16)
          object[key] = value
        }
      }
    default: throw Failure(sum, addend, "cannot be added")
    }
  }

  fileprivate func merge(_ other: JSONObject, into value: inout JSON) throws {
    try step()
    try allocate(members: other.count)
    try editObject(&value) { object in
      for (key, new) in other {
        if case .object(let inner) = new, let place = object.place(of: key), object[place].value.object != nil {
          try merge(inner, into: &object[valueAt: place])
        } else {
          object[key] = new
        }
      }
    }
  }

  func split(_ text: String, at separator: String) throws -> JSON {
    let wanted = Bytes(separator.utf8)
    try scan(bytes: wanted.count)
    return try text.withBytes { bytes in
      var parts = [JSON]()
      var start = 0
      while start < bytes.count {
        let end =
          wanted.isEmpty ? bytes.place(1, after: start) : bytes.firstIndex(ofRun: wanted, from: start) ?? bytes.count
        try spend(1)
        parts.append(try string(bytes, start..<end))
        start = end + wanted.count
        if start == bytes.count, !wanted.isEmpty { parts.append("") }
      }
      return .array(parts)
    }
  }
}
