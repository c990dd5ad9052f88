import Configuration

/// How a stream's records differ from those that a test expects. Only the fields that the test lists are compared.
struct Difference {
  typealias Emitted = (at: Duration, record: JSON)

  private static let maxLines = 12

  let stream: String
  let expected: [JSONObject]
  let emitted: [Emitted]

  var lines: [String] {
    var lines =
      expected.count == emitted.count
      ? [] : ["\(stream): expected \(counted(expected.count, "record")), got \(emitted.count)"]
    for (index, (wanted, got)) in zip(expected, emitted).enumerated() {
      for (path, value) in wanted where Self.value(at: path, of: got) != value {
        lines.append(
          "\(stream), record \(index + 1): \(path) is \(Self.shown(Self.value(at: path, of: got))), expected \(Self.shown(value))"
        )
      }
    }
    for (index, wanted) in expected.enumerated().dropFirst(emitted.count) {
      lines.append("\(stream), record \(index + 1): missing \(Self.shown(.object(wanted)))")
    }
    let paths = expected.first?.keys ?? ["id", "change", "title"]
    for (index, got) in emitted.enumerated().dropFirst(expected.count) {
      let brief = JSONObject((["at"] + paths).map { ($0, Self.value(at: $0, of: got)) })
      lines.append("\(stream), record \(index + 1): unexpected \(Self.shown(.object(brief)))")
    }
    return lines.count > Self.maxLines
      ? lines[..<Self.maxLines] + ["and \(lines.count - Self.maxLines) more"] : lines
  }

  /// `at` is when the record was made; a number in a path is an index into a list.
  private static func value(at path: String, of emitted: Emitted) -> JSON {
    guard path != "at" else { return .string(emitted.at.readable) }
    return path.split(separator: ".").reduce(emitted.record) { value, key in
      if value.array != nil, let index = Int(key) { value[index] } else { value[String(key)] }
    }
  }

  private static func shown(_ value: JSON) -> String {
    let text = value.description
    return text.count > 300 ? text.prefix(300) + "…" : text
  }
}
