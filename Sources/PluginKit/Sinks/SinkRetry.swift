/// A sink's option `retry`: how long a record that is refused is tried before it is given up.
package struct SinkRetry: PluginOptions {
  @Option("Tries in all. 3 by default, but with `for` only the time counts.", as: .range(1...Int.max))
  package var attempts: Int?
  @Option("The first pause. Each later one is twice as long, up to a minute.")
  package var backoff = Duration.seconds(1)
  @Option("How long after its first refusal a record is given up.") package var `for`: Duration?

  package init() {}
}

/// The option that `SinkType` adds to those of a sink that `takesRetry`.
struct RetryOption: PluginOptions {
  @Option("How long a record that is refused is tried.") var retry: SinkRetry?
}
