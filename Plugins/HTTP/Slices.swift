import Platform
import PluginKit

/// The option `slices`: the stretch of time to walk through, and the length of a step. All are in whole seconds.
struct Slices: OptionValue {
  private struct Keys: PluginOptions {
    @Option("Where the first slice starts, as a date or Unix time. It counts only until a slice has been read.")
    var from: Moment
    @Option("The length of a slice.") var step: Duration
    @Option("How far before the end of the last poll the next one starts. By default, not at all.")
    var overlap: Duration?
    @Option("Where the last slice ends. By default, at the start of each poll.") var to: Moment?
  }

  let from: Instant
  let to: Instant?
  let step: Duration
  let overlap: Duration

  static var optionType: OptionType { Keys.optionType }

  static func read(_ input: OptionInput) throws(OptionError) -> Slices? {
    guard let keys = try Keys.read(input) else { return nil }
    guard keys.step >= .seconds(1) else { throw OptionError("it must be 1s or more", option: "step") }
    // A `to` that is worked out from the time may well start before `from`, and pass it later.
    if let to = keys.to, to.instant < keys.from.instant, !input.setting.contains(template: { _ in true }) {
      throw OptionError("it is before from", option: "to")
    }
    return Slices(
      from: keys.from.instant, to: keys.to?.instant, step: .seconds(keys.step.components.seconds),
      overlap: .seconds(keys.overlap?.components.seconds ?? 0))
  }
}

/// A time that is read as `publishedAt` is.
private struct Moment: OptionValue {
  let instant: Instant

  static var optionType: OptionType { String.optionType }

  static func read(_ input: OptionInput) throws(OptionError) -> Moment? {
    guard let text = try String.read(input) else { return nil }
    let asNumber = (try? JSON(parsing: text)).flatMap { $0.number == nil ? nil : Instant($0) }
    guard let instant = Instant(parsing: text) ?? asNumber else {
      throw OptionError("\(text.quoted) is not a date; write it as 2026-03-01 or 2026-03-01T08:00:00Z")
    }
    return Moment(instant: Instant(unixSeconds: instant.unixSeconds))
  }
}
