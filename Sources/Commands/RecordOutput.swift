import Configuration
import Delivery
import Platform
import Printing
import Store

/// Prints stored records for `tail` and `history`: readable lines on a terminal, and otherwise JSON.
struct RecordOutput {
  private let environment: CommandEnvironment
  /// Nil unless the output is a terminal, for which control characters must be taken out.
  private let printer: RecordPrinter?

  init(_ arguments: Arguments, _ environment: CommandEnvironment) {
    self.environment = environment
    printer =
      environment.isOutputATerminal ? RecordPrinter(arguments.has(.json) ? .ndjson : .text(nil), isTerminal: true) : nil
  }

  /// - Parameter line: a record's JSON.
  func print(line: Bytes) {
    let shown = try? printer?.line(for: JSON(parsing: line, maxDepth: JSON.ownDepth), at: .now)
    environment.write(shown ?? line + [.newline])
  }

  func print(_ entries: [JournalEntry]) {
    guard printer == nil else {
      for entry in entries { print(line: entry.line) }
      return
    }
    var lines = Bytes()
    var splicer = Splicer()
    for entry in entries {
      splicer.append(entry, to: &lines)
      lines.append(.newline)
    }
    environment.write(lines)
  }

  func warn(_ message: String) { environment.say("scheduler: " + message.printableLine) }
}
