import Expressions
import Hashing
import PluginKit

/// Options that a kind of `auth` reads anew for each use, so that `now` in their templates is the time of that use.
///
/// A poll or a sink can outlast a token, and would otherwise go on signing the time at which it began.
struct SignInOptions<Options: OptionValue>: OptionValue {
  /// The options as they were when the plugin was made. Reading them then lets `check` find mistakes.
  let initial: Options
  private let late: LateOption<Options>

  static var optionType: OptionType { Options.optionType }

  static func read(_ input: OptionInput) throws(OptionError) -> SignInOptions? {
    guard let initial = try Options.read(input), let late = LateOption<Options>.read(input) else { return nil }
    return SignInOptions(initial: initial, late: late)
  }

  var scope: Scope { late.input.scope }

  /// - Parameter name: the options' place under `auth`, for an error.
  func value(at now: Instant, named name: String) throws(FetchError) -> Options {
    guard late.input.setting.contains(template: \.usesNow) else { return initial }
    do { return try late.value(at: now) ?? initial } catch { throw FetchError(.expression, "auth.\(name): \(error)") }
  }

  /// A hash of the options that does not change with the time, for the key of a session.
  var identity: Digest {
    var input = late.input
    input.scope.now = 0
    return Self.identity(of: input)
  }

  private static func identity(of input: OptionInput) -> Digest {
    switch input.setting {
    case .mapping(let members):
      members.sorted { $0.key < $1.key }.reduce(Digest(of: "")) {
        $0.followed(by: Digest(of: $1.key)).followed(by: identity(of: input.with($1.value)))
      }
    // A template that reads `$request` may fail without one.
    case .template(let template, _): Digest(of: (try? input.json()) ?? .string(template.source))
    case .value, .list, .expression: Digest(of: (try? input.json()) ?? .null)
    }
  }
}
