import Platform

/// A way in which a plugin breaks what the engine counts on.
public struct Violation: Hashable, Sendable, CustomStringConvertible {
  public enum Rule: String, CaseIterable, Sendable {
    /// Nothing is requested or delivered before it is asked for.
    case demand
    /// Cancelling closes every request, and nothing follows it.
    case cancellation
    /// Every failed request is reported, with the right type and the service's words.
    case errors
    /// Secrets are declared as such, and stay out of items and messages.
    case secrets
  }

  public let rule: Rule
  public let message: String

  public var description: String { "\(rule.rawValue): \(message)" }
}

extension PluginTester {
  /// Runs the conformance suite, which polls many times over `replies`, cancelling and failing each request in turn.
  /// A plugin that conforms gives an empty list.
  public func violations(_ replies: [ScriptedReply] = []) -> [Violation] {
    let plain = poll(replies)
    let requests = 0..<min(plain.requests.count, replies.count)
    let spoiled = requests.flatMap { number in
      Fault.all(insteadOf: replies[number]).map { fault in
        (number: number, fault: fault, outcome: poll(replies[..<number] + [fault.reply] + replies[(number + 1)...]))
      }
    }
    let found: [(Violation.Rule, [String])] = [
      (.demand, demandFaults(replies)),
      (.cancellation, requests.compactMap { cancellationFault(during: $0, replies) }),
      // Where the script itself fails the poll, that failure may come first.
      (
        .errors,
        spoiled.filter { plain.failure == nil || $0.outcome.failure != plain.failure }
          .compactMap { $0.fault.complaint(about: $0.outcome, request: $0.number) }
      ),
      (.secrets, secretFaults(in: [plain] + spoiled.map(\.outcome), replies)),
    ]
    var seen = Set<Violation>()
    return found.flatMap { rule, messages in messages.map { Violation(rule: rule, message: $0) } }
      .filter { seen.insert($0).inserted }
  }

  private func demandFaults(_ replies: [ScriptedReply]) -> [String] {
    let poll = ScriptedPoll(self, replies: replies)
    defer { poll.cancel() }
    poll.settle()
    var faults = poll.outcome.requests.isEmpty ? [] : ["it sent a request before any page was asked for"]
    var pageCount = 0
    while poll.outcome.completion == nil {
      poll.run { poll.outcome.pages.count > pageCount }
      guard poll.outcome.pages.count > pageCount else { break }
      pageCount = poll.outcome.pages.count
      let requestCount = poll.outcome.requests.count - poll.openRequests.count
      poll.settle()
      if poll.outcome.requests.count > requestCount { faults.append("it requested a page that was not asked for") }
    }
    return faults + (poll.isOverrun ? ["it delivered more than was asked for"] : [])
  }

  private func cancellationFault(during number: Int, _ replies: [ScriptedReply]) -> String? {
    let poll = ScriptedPoll(self, replies: replies)
    poll.run { poll.outcome.requests.count > number }
    let requestCount = poll.outcome.requests.count
    let wasOverrun = poll.isOverrun
    poll.cancel()
    guard poll.openRequests.isEmpty else { return "request \(number + 1) stayed open after the poll was cancelled" }
    poll.settle()
    let wentOn = poll.outcome.requests.count > requestCount || poll.isOverrun != wasOverrun
    return wentOn ? "it went on after it was cancelled during request \(number + 1)" : nil
  }

  private func secretFaults(in outcomes: [PollOutcome], _ replies: [ScriptedReply]) -> [String] {
    var faults = plugin.options.compactMap { option -> String? in
      guard case .text = option.shape, !option.isSecret, Secrets.isSecret(name: option.name) else { return nil }
      return "the option \(option.name) looks like a secret, but is not declared with @Secret"
    }
    for (name, secret) in Self.secrets(in: options, declaredBy: plugin.options) {
      let secrets = Secrets([secret])
      if outcomes.flatMap(\.items).contains(where: { secrets.appear(in: .object($0.fields)) }) {
        faults.append("an item holds \(name)")
      }
      // What the service itself echoes is for the engine to mask.
      guard !replies.contains(where: { secrets.masked($0.body) != $0.body }) else { continue }
      if outcomes.flatMap(\.allErrors).contains(where: { secrets.masked($0.message) != $0.message }) {
        faults.append("an error message holds \(name)")
      }
    }
    return faults
  }

  private static func secrets(in setting: Setting, declaredBy options: [OptionDeclaration]) -> [(String, String)] {
    options.flatMap { option -> [(String, String)] in
      switch (setting[option.name], option.shape) {
      case (.value(.string(let text))?, _) where option.isSecret: [(option.name, text)]
      case (let nested?, .mapping(let members)): secrets(in: nested, declaredBy: members)
      default: []
      }
    }
  }
}

/// A reply that spoils a request, and the error that must come of it.
private struct Fault {
  let name: String
  let reply: ScriptedReply
  let kind: FetchError.Kind
  var words: String?

  static func all(insteadOf good: ScriptedReply) -> [Fault] {
    let words = "Said the service"
    var faults = [401, 429, 500].map { status in
      Fault(
        name: "a \(status)", reply: ScriptedReply(json: ["message": .string(words)], status: status),
        kind: FetchError.Kind(status: status), words: words)
    }
    faults.append(Fault(name: "a time-out", reply: ScriptedReply(failure: FetchError(.timeout, words)), kind: .timeout))
    if good.status == 200, (try? JSON(parsing: good.body))?.object != nil {
      var cut = good
      cut.body = Array(good.body.prefix(good.body.count / 2))
      faults.append(Fault(name: "JSON that is cut off", reply: cut, kind: .decoding))
    }
    return faults
  }

  func complaint(about outcome: PollOutcome, request number: Int) -> String? {
    let errors = outcome.allErrors.filter { $0.kind == kind }
    let start = "\(name) for request \(number + 1) gave"
    guard !errors.isEmpty else {
      return "\(start) \(outcome.failure.map { "the type \($0.kind)" } ?? "no error"), not the type \(kind)"
    }
    guard let words, !errors.contains(where: { $0.message.firstRange(of: words) != nil }) else { return nil }
    return "\(start) a message without the service's words"
  }
}

extension PollOutcome {
  fileprivate var allErrors: [FetchError] { errors + [failure].compactMap { $0 } }
}
