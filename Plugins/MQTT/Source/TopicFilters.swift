import Expressions
import Platform
import PluginKit

/// The option `topics`.
struct TopicFilters: OptionValue {
  let all: [String]
  /// Fetched data must not widen a subscription.
  let hasWildcardFromTemplate: Bool

  static var optionType: OptionType { [String].optionType }

  static func read(_ input: OptionInput) throws(OptionError) -> TopicFilters? {
    guard let filters = try [String].read(input) else { return nil }
    guard !filters.isEmpty else { throw OptionError("it needs a topic") }
    if let wrong = filters.first(where: { !Topic.isFilter($0) }) {
      throw OptionError("\(wrong.quoted) is no topic filter: + must be a whole level, and # the whole last one")
    }
    let hasWildcard = input.setting.contains(template: { addsWildcard($0, to: input) })
    return TopicFilters(all: filters, hasWildcardFromTemplate: hasWildcard)
  }

  private static func addsWildcard(_ template: Template, to input: OptionInput) -> Bool {
    var results = ""
    _ = try? template.text(input.record, in: input.scope) { result, _ in
      results += result
      return result
    }
    return results.unicodeScalars.contains(where: Topic.isWildcard)
  }
}
