import Control
import Expressions
import Platform
import Store

/// Tests records against the `id`, `search` and `filter` of a `history` request. Any thread may call it.
final class RecordMatcher: Sendable {
  private static let maxSearchBytes = 1000

  private let id: JSON?
  /// How the id is written in the journal.
  private let idMember: Bytes?
  private let words: [SearchWord]
  private let filter: Expression?
  private let scope: Scope
  private let failure = Locked<String?>(nil)

  /// Nil if the request has none of these conditions.
  init?(_ request: HistoryRequest, now: Instant) throws(Refusal) {
    let search = request.search ?? ""
    guard search.utf8.count <= Self.maxSearchBytes else {
      throw .badRequest("search: at most \(Self.maxSearchBytes) bytes")
    }
    let words = search.split(whereSeparator: \.isWhitespace).map { SearchWord($0) }
    guard request.id != nil || request.filter != nil || !words.isEmpty else { return nil }
    var filter: Expression?
    do {
      if let source = request.filter { filter = try Expression(source) }
    } catch {
      throw .badRequest("filter: \(error)")
    }
    self.filter = filter
    self.words = words
    id = request.id.map(JSON.string)
    idMember = request.id.map { Bytes(#""id":"#.utf8) + JSON.string($0).serialized }
    scope = Scope(now: now)
  }

  var hasFilter: Bool { filter != nil }

  /// Says why the first record that could not be tested was skipped.
  var firstFailure: String? { failure.current }

  func matches(_ entry: JournalEntry) -> Bool {
    guard entry.body.withUnsafeBytes({ mayMatch($0) }) else { return false }
    do {
      let record = try entry.record()
      guard id.map({ record["id"] == $0 }) ?? true else { return false }
      let searched: JSON = [record["title"], record["summary"], record["data"]]
      guard words.allSatisfy({ Self.contains($0, in: searched) }) else { return false }
      return try filter?.first(record, in: scope).isTruthy ?? true
    } catch {
      failure.withLock {
        $0 = $0 ?? "records on which the filter fails are skipped, such as seq \(entry.seq): \(error)"
      }
      return false
    }
  }

  /// Rules most records out by their bytes, which is many times faster than parsing them.
  private func mayMatch(_ body: UnsafeRawBufferPointer) -> Bool {
    if let idMember, body.firstIndex(ofRun: idMember) == nil { return false }
    for word in words where word.isPlainInJSON && !word.occurs(in: body) { return false }
    return true
  }

  /// Only texts and numbers count. A key is in every record of its feed, so finding it would tell nothing.
  private static func contains(_ word: SearchWord, in value: JSON) -> Bool {
    switch value {
    case .string(let text): word.occurs(in: text)
    case .number(let number): word.occurs(in: number.description)
    case .array(let elements): elements.contains { contains(word, in: $0) }
    case .object(let members): members.contains { contains(word, in: $0.value) }
    case .null, .bool: false
    }
  }
}
