import Configuration
import Expressions
import Glibc
import Platform
import Store

/// Runs a program for each record, which is a JSON line on its standard input.
struct Command: Courier {
  /// The pauses between the three tries.
  private static let pauses: [Duration] = [.milliseconds(100), .milliseconds(400)]

  let setting: Setting
  let folder: String
  let timeout: Duration
  let waiter: Waiter

  func deliver(_ entry: JournalEntry) throws -> Delivery {
    let options: JSON
    do {
      let scope = Scope(now: Instant(unixMilliseconds: entry.time))
      options = try OptionInput(setting, record: entry.record(), scope: scope, folder: folder).json()
    } catch {
      return .refused(FetchError(.expression, "\(error)"))
    }
    // A null is an empty word, so that the words after it keep their places.
    let words = (options["command"].array ?? [options["command"]]).map { $0.text ?? "" }
    let environment = Dictionary((options["env"].object ?? [:]).map { ($0.key, $0.value.text ?? "") }) { $1 }

    var pauses = Self.pauses[...]
    while true {
      let process: Subprocess
      do {
        process = try Subprocess(words, folder: folder, environment: environment, input: entry.line + [.newline])
      } catch {
        // A program that is missing may yet be installed, but what a record put into the command will not change.
        guard error.code == E2BIG || error.code == EINVAL || isChosenByRecord else { throw error }
        return .refused(FetchError(.plugin, error.description))
      }
      let outcome = waiter.whileWaiting(cancel: process.cancel) { process.run(timeout: timeout, outputLimit: nil) }
      if outcome.isSuccess { return .delivered }
      try waiter.check()
      guard let pause = pauses.popFirst() else {
        return .refused(
          FetchError(outcome.ending == .timedOut ? .timeout : .plugin, "\(words.first ?? "") \(outcome.complaint)"))
      }
      try waiter.pause(pause)
    }
  }

  /// Whether a template names the program.
  private var isChosenByRecord: Bool {
    guard let command = setting["command"] else { return false }
    guard case .list(let words) = command else { return command.contains(template: \.usesInput) }
    return words.first?.contains(template: \.usesInput) ?? false
  }
}
