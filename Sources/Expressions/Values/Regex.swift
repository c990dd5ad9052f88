import COniguruma
import JSONValue
import Platform

/// A compiled regular expression of Oniguruma, in jq's dialect. Many threads may search with one.
final class Regex: @unchecked Sendable {
  struct Key: Hashable {
    let pattern: ByteKey
    let flags: String
  }

  /// The bytes of the whole match, then those of each group; nil for a group that took no part.
  typealias Match = (whole: Range<Int>, groups: [Range<Int>?])

  private static let maxLength = 64 << 10
  private static let library: Void = {
    regex_initialize()
    // Compiling recurses, and must fit in what `StackGuard` leaves.
    onig_set_parse_depth_limit(128)
  }()

  /// The flag `g`.
  let isGlobal: Bool
  /// Each group's name, if it has one.
  let names: [String?]
  private let compiled: OnigRegex

  init(_ key: Key) throws {
    Self.library
    let pattern = key.pattern.text
    let options = try Self.options(key.flags)
    guard pattern.utf8.count <= Self.maxLength else { throw Failure("Regex failure: the pattern is longer than 64 KB") }
    var message = Bytes(repeating: 0, count: Int(ONIG_MAX_ERROR_MESSAGE_LEN))
    guard let compiled = regex_compile(pattern, pattern.utf8.count, options, &message) else {
      throw Failure("Regex failure: \(Bytes(message.prefix { $0 != 0 }).text)")
    }
    self.compiled = compiled
    isGlobal = key.flags.utf8.contains(UInt8(ascii: "g"))
    names = Self.groupNames(of: compiled)
  }

  deinit { onig_free(compiled) }

  private static func options(_ flags: String) throws -> OnigOptionType {
    try flags.unicodeScalars.reduce(regex_capture_all) { options, flag in
      switch flag {
      case "g": options
      case "i": options | regex_ignore_case
      case "x": options | regex_extended
      case "m": options | regex_dot_all
      case "s": options | regex_single_line
      case "p": options | regex_dot_all | regex_single_line
      case "l": options | regex_longest
      case "n": options | regex_not_empty
      default: throw Failure("\(flags.shortened(to: 30)) is not a valid modifier string")
      }
    }
  }

  private static func groupNames(of regex: OnigRegex) -> [String?] {
    var names = [String?](repeating: nil, count: Int(onig_number_of_captures(regex)))
    withUnsafeMutablePointer(to: &names) { names in
      _ = onig_foreach_name(
        regex,
        { start, end, count, groups, _, names in
          guard let start, let end, let names = names?.assumingMemoryBound(to: [String?].self) else { return 0 }
          let name = String(decoding: UnsafeBufferPointer(start: start, count: end - start), as: UTF8.self)
          for group in UnsafeBufferPointer(start: groups, count: Int(count)) { names.pointee[Int(group) - 1] = name }
          return 0
        }, names)
    }
    return names
  }

  func isFound(in text: UnsafeRawBufferPointer, _ run: Run) throws -> Bool { try search(text, from: 0, into: nil, run) }

  /// Gives the first match, or each if `all`.
  func matches(in text: UnsafeRawBufferPointer, all: Bool, _ run: Run, _ body: (Match) throws -> Void) throws {
    guard let region = onig_region_new() else { throw Limit.memory }
    defer { onig_region_free(region, 1) }
    func range(_ group: Int) -> Range<Int>? {
      let start = Int(region.pointee.beg[group])
      let end = Int(region.pointee.end[group])
      return start < 0 ? nil : min(start, end)..<end
    }
    var start = 0
    while try search(text, from: start, into: region, run), let whole = range(0) {
      try body((whole, names.indices.map { range($0 + 1) }))
      let hasMoved = !whole.isEmpty && whole.upperBound > start
      guard all, hasMoved || max(start, whole.upperBound) < text.count else { return }
      start = hasMoved ? whole.upperBound : text.place(1, after: max(start, whole.upperBound))
    }
  }

  /// Oniguruma does not tell how often it backtracked. So a search gets a small limit first, and is repeated with a
  /// larger one each time that it has used up, and paid for, the last.
  private func search(
    _ text: UnsafeRawBufferPointer, from start: Int, into region: UnsafeMutablePointer<OnigRegion>?, _ run: Run
  ) throws -> Bool {
    guard text.count < Int32.max, let parameters = onig_new_match_param() else { throw Limit.memory }
    defer { onig_free_match_param(parameters) }
    guard let base = text.baseAddress?.assumingMemoryBound(to: UInt8.self) else { return false }
    let end = base + text.count
    onig_set_match_stack_limit_size_of_match_param(parameters, 2 << 20)
    onig_set_retry_limit_in_match_of_match_param(parameters, .max)
    // Each retry may scan all the text that is left, which only a clock shows.
    let isLong = text.count - start > 256
    var retries = min(256, max(16, (1 << 26) / (text.count - start + 1)))
    while true {
      try run.spend(12 + names.count)
      onig_set_retry_limit_in_search_of_match_param(parameters, UInt(retries))
      let began = isLong ? run.stopwatch.start() : nil
      let status = onig_search_with_param(compiled, base, end, base + start, end, region, 0, parameters)
      let timed = began.map { run.stopwatch.steps(since: $0) } ?? 0
      if status >= ONIG_MISMATCH {
        try run.spend(max(timed, ((status < 0 ? text.count : Int(status)) - start) >> 5))
        return status >= 0
      }
      guard status == ONIGERR_RETRY_LIMIT_IN_SEARCH_OVER, (try? run.spend(max(timed, retries / 2))) != nil else {
        throw Limit.backtracking
      }
      retries *= timed > 0 ? 2 : 4
    }
  }
}
