import Expressions
import Platform

/// One entry of the option `rules`.
struct ReplyRule: Sendable {
  enum Action: String, OptionChoice {
    case retry, empty, skip, accept, fail
  }

  struct Options: PluginOptions {
    @Option("A status, a class such as `5xx`, or a list of them.") var status: [StatusRange] = []
    @Option(
      "An expression over the body, which can also read `$status` and `$headers`. If it fails, it does not match.",
      as: OptionType(.expression(variables: ["status", "headers"])))
    var when: Expression?
    @Option("What becomes of a reply that matches.") var then: Action
    @Option(
      "For `retry`, how long to wait. Templates read what `when` does. By default, the backoff.",
      as: OptionType(.duration, variables: ["status", "headers"]))
    var wait: LateOption<Duration>?
    @Option("For `fail`, the error's type. By default, `http`.", as: .choice(FetchError.Kind.allCases.map(\.rawValue)))
    var type: String?

    func validate() throws(OptionError) {
      if status.isEmpty && when == nil { throw OptionError("a rule needs status, when or both") }
      if wait != nil && then != .retry { throw OptionError("it goes with then: retry", option: "wait") }
      if type != nil && then != .fail { throw OptionError("it goes with then: fail", option: "type") }
    }
  }

  /// Empty if the rule is for any status.
  let statuses: [StatusRange]
  let condition: Expression?
  let action: Action
  let wait: LateOption<Duration>?
  let errorKind: FetchError.Kind

  init(_ options: Options) {
    statuses = options.status
    condition = options.when
    action = options.then
    wait = options.wait
    errorKind = options.type.flatMap(FetchError.Kind.init(rawValue:)) ?? .http
  }

  /// Whether the rule may match a reply of this status.
  ///
  /// A redirect is not the service's answer yet, and a 304 stands for an earlier answer. A condition that was written
  /// for answers would misjudge their empty bodies, so a rule must name such a status.
  func covers(_ status: Int) -> Bool {
    if status == 304 { return statuses.contains { $0.range == 304...304 } }
    return statuses.isEmpty ? !(300..<400).contains(status) : statuses.contains { $0.range.contains(status) }
  }

  var readsReply: Bool { condition != nil || wait?.input.setting.contains(template: { _ in true }) == true }
}

/// A status such as `404`, or a class such as `5xx`.
struct StatusRange: OptionValue {
  let range: ClosedRange<Int>

  static var optionType: OptionType { String.optionType }

  static func read(_ input: OptionInput) throws(OptionError) -> StatusRange? {
    guard let text = try String.read(input) else { return nil }
    if let status = Int(text), (100...599).contains(status) { return StatusRange(range: status...status) }
    guard text.dropFirst().lowercased() == "xx", let digit = Int(text.prefix(1)), (1...5).contains(digit) else {
      throw OptionError("\(text.quoted) is not a status; write a number such as 404, or a class such as 5xx")
    }
    return StatusRange(range: (digit * 100)...(digit * 100 + 99))
  }
}
