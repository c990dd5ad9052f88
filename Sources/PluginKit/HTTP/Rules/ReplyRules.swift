import Expressions

/// The option `rules`: what to do with certain replies. The first rule that matches decides.
package struct ReplyRules: OptionValue {
  package static let help = "What to do with certain replies. The first rule that matches decides."

  let rules: [ReplyRule]

  package static var optionType: OptionType { [ReplyRule.Options].optionType }

  package static func read(_ input: OptionInput) throws(OptionError) -> ReplyRules? {
    try read(input, refusing: [])
  }

  fileprivate static func read(_ input: OptionInput, refusing refused: [ReplyRule.Action]) throws(OptionError)
    -> ReplyRules?
  {
    var rules: [ReplyRule] = []
    for (index, entry) in (try [LateOption<ReplyRule.Options>].read(input) ?? []).enumerated() {
      do throws(OptionError) {
        guard let options = try ReplyRule.Options.read(entry.input) else { continue }
        guard !refused.contains(options.then) else {
          throw OptionError("\(options.then) is for feeds; a sink takes retry, accept or fail", option: "then")
        }
        rules.append(ReplyRule(options))
      } catch {
        throw OptionError(error.message, option: "\(index + 1)" + (error.option.map { "." + $0 } ?? ""))
      }
    }
    return rules.isEmpty ? nil : ReplyRules(rules: rules)
  }

  /// The value for `HTTPRequest.rules`.
  /// - Parameters:
  ///   - scope: what the rules' expressions read besides the reply.
  ///   - worker: where bodies are parsed. Without one, the gate parses them on its own scheduler.
  ///   - body: gives a reply's body as the expressions read it.
  package func judge(
    in scope: Scope, on worker: (any Scheduler)? = nil, body: @escaping @Sendable (HTTPReply) -> JSON
  ) -> ReplyJudge {
    ReplyJudge(rules: rules, scope: scope, worker: worker, body: body)
  }
}

/// The option `rules` of a sink, for which `empty` and `skip` have no meaning.
package struct DeliveryRules: OptionValue {
  package let rules: ReplyRules

  package static var optionType: OptionType {
    var type = ReplyRules.optionType
    // Only such options of a sink may hold templates and expressions.
    type.readsRecord = true
    return type
  }

  package static func read(_ input: OptionInput) throws(OptionError) -> DeliveryRules? {
    try ReplyRules.read(input, refusing: [.empty, .skip]).map { DeliveryRules(rules: $0) }
  }
}
