import Glibc
import Platform

/// The program's own messages, one line each, with secrets masked and fetched text made harmless.
package struct Log: Sendable {
  package enum Level: String, CaseIterable, Sendable {
    case debug, info, warning, error

    fileprivate var rank: Int { Self.allCases.firstIndex(of: self) ?? 0 }
  }

  package enum Format: String, CaseIterable, Sendable {
    case text, json
  }

  package let secrets: Secrets
  private let lowest: Level
  private let format: Format
  private let write: @Sendable (String) -> Void

  package init(
    level: Level = .info, format: Format = .text, secrets: Secrets = Secrets(),
    write: @escaping @Sendable (_ line: String) -> Void = Log.writeToStandardError
  ) {
    lowest = level
    self.format = format
    self.secrets = secrets
    self.write = write
  }

  /// `subject` is the feed, stream or sink that the message is about.
  package func debug(_ message: @autoclosure () -> String, about subject: String? = nil) {
    say(.debug, message, subject)
  }
  package func info(_ message: @autoclosure () -> String, about subject: String? = nil) { say(.info, message, subject) }
  package func warning(_ message: @autoclosure () -> String, about subject: String? = nil) {
    say(.warning, message, subject)
  }
  package func error(_ message: @autoclosure () -> String, about subject: String? = nil) {
    say(.error, message, subject)
  }

  package static let writeToStandardError: @Sendable (String) -> Void = { line in
    try? Files.write(Bytes((line + "\n").utf8), to: STDERR_FILENO, named: "standard error")
  }

  private func say(_ level: Level, _ message: () -> String, _ subject: String?) {
    guard level.rank >= lowest.rank else { return }
    let time = Instant.now.iso8601Milliseconds
    let (message, subject) = (secrets.masked(message()), subject.map(secrets.masked))
    switch format {
    case .text: write("\(time) \(level.rawValue): \(subject.map { $0 + ": " } ?? "")\(message)".printableLine)
    case .json:
      let line: JSON = [
        "time": .string(time), "level": .string(level.rawValue), "subject": JSON(subject), "message": .string(message),
      ]
      write(line.description)
    }
  }
}

extension String {
  /// The text on one line, with a space for each character that a terminal would obey rather than show.
  package var printableLine: String {
    let scalars = unicodeScalars.map { scalar -> Unicode.Scalar in
      switch scalar.value {
      case ..<0x20, 0x7F...0x9F, 0x2028...0x202E, 0x2066...0x2069: " "
      default: scalar
      }
    }
    return String(UnicodeScalarView(scalars))
  }
}
