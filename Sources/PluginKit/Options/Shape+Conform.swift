import Platform

extension OptionType.Shape {
  /// Brings a value to this shape, or says why it does not fit. Text may stand for a number or a flag,
  /// since a `${NAME}` gives nothing else.
  package func conform(_ value: JSON, folder: String) throws(OptionError) -> JSON {
    switch self {
    case .json: return value
    case .text, .url: return .string(try Self.scalarText(value))
    case .path: return .string(Path.join(folder, try Self.scalarText(value)))
    case .number: return .number(try Self.number(value))
    case .integer(let range): return JSON(try Self.integer(value, in: range))
    case .duration: return JSON(try Quantities.duration(Self.scalarText(value)).inMicroseconds)
    case .size: return JSON(try Quantities.size(Self.scalarText(value)))
    case .flag:
      guard let flag = Bool(try Self.scalarText(value).lowercased()) else { throw Self.unlike("true or false", value) }
      return .bool(flag)
    case .choice(let names): return .string(try Self.choose(Self.scalarText(value), among: names))
    case .list(let element):
      let elements = (value.array ?? [value]).filter { !$0.isNull }
      return .array(try elements.map { each throws(OptionError) in try element.conform(each, folder: folder) })
    case .dictionary(let member):
      guard let members = value.object else { throw Self.unlike("a mapping", value) }
      return .object(
        try members.mapValues { each throws(OptionError) in
          each.isNull ? each : try member.conform(each, folder: folder)
        })
    case .mapping(let declarations):
      guard let members = value.object else { throw Self.unlike("a mapping", value) }
      var result = JSONObject()
      for (key, member) in members where !member.isNull {
        let name = try Self.choose(key, among: declarations.map(\.name))
        result[name] = try declarations.first { $0.name == name }?.shape.conform(member, folder: folder)
      }
      return .object(result)
    case .either(let scalar, let mapping):
      return try (value.object == nil ? scalar : mapping).conform(value, folder: folder)
    case .perPage(let shape): return try shape.conform(value, folder: folder)
    case .expression: throw OptionError("an expression cannot come from a template")
    }
  }

  private static func scalarText(_ value: JSON) throws(OptionError) -> String {
    guard value.array == nil, value.object == nil, let text = value.text else { throw unlike("a single value", value) }
    return text
  }

  private static func number(_ value: JSON) throws(OptionError) -> JSONNumber {
    let parsed = value.string.flatMap { text -> JSONNumber? in
      // JSON's own reading keeps the digits as they were typed.
      (try? JSON(parsing: text))?.number ?? Int(text).map(JSONNumber.integer) ?? Double(text).map(JSONNumber.double)
    }
    guard let number = value.number ?? parsed, number.double.isFinite else { throw unlike("a number", value) }
    return number
  }

  private static func integer(_ value: JSON, in range: ClosedRange<Int>?) throws(OptionError) -> Int {
    guard let whole = (try? number(value))?.int else { throw unlike("a whole number", value) }
    guard let range, !range.contains(whole) else { return whole }
    let bounds =
      range.upperBound == .max ? "of \(range.lowerBound) or more" : "from \(range.lowerBound) to \(range.upperBound)"
    throw unlike("a number \(bounds)", value)
  }

  private static func choose(_ text: String, among names: [String]) throws(OptionError) -> String {
    if let name = names.first(where: { $0.looseName == text.looseName }) { return name }
    let advice = hint(for: text, among: names)
    throw OptionError("'\(text.shortened(to: 60))' is not one of \(names.joined(separator: ", "))\(advice)")
  }

  private static func unlike(_ wanted: String, _ value: JSON) -> OptionError {
    let found = value.array != nil ? "a list" : value.object != nil ? "a mapping" : value.description.shortened(to: 60)
    return OptionError("expected \(wanted), found \(found)")
  }
}

extension String {
  /// The form in which keys and enumerated values are compared: lower case, without `_` or `-`.
  package var looseName: String {
    let letters = utf8.lazy.filter { $0 != UInt8(ascii: "_") && $0 != UInt8(ascii: "-") }
    return String(decoding: Array(letters.map { (0x41...0x5A).contains($0) ? $0 | 0x20 : $0 }), as: UTF8.self)
  }
}
