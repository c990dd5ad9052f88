import Configuration
import Platform
import Store

@testable import Delivery

/// One run of the sinks on a virtual clock, with no other thread. Letting go of it is like `kill -9`.
final class VirtualRun {
  let clock: VirtualScheduler
  let sinks: SinkSet
  /// The names that the engine was last told to journal.
  private(set) var journaled: Set<String> = []

  init(
    _ bench: Bench, _ definitions: [SinkDefinition], store: (any Store)? = nil, at now: Instant = .now,
    isOnce: Bool = false, node: String? = nil, isReplay: Bool = false, maxSize: Int = 1 << 30
  ) throws {
    clock = VirtualScheduler(now: now)
    var runtime = SinkRuntime(store: store ?? bench.store, engine: bench.engine, log: bench.log) { [clock] in clock }
    runtime.isOnce = isOnce
    runtime.node = node
    if isReplay { runtime.headBeforeReplay = try bench.store.head() }
    sinks = SinkSet(runtime)
    try reload(definitions, maxSize: maxSize)
  }

  func reload(
    _ definitions: [SinkDefinition], inputs: [String] = [], keep: Duration = .seconds(1 << 32), maxSize: Int = 1 << 30
  ) throws {
    var configuration = Configuration(definitions)
    configuration.inputs = inputs.map { InputDefinition(name: $0, initial: .null) }
    configuration.state.keep = keep
    configuration.state.maxSize = maxSize
    try sinks.configure(configuration) { journaled = Set($0.sinks.flatMap(\.from)) }
  }

  /// Does what `run --once` does at its end, and says whether all was delivered. Nil if it is not over in a minute.
  @discardableResult
  func drain() -> Bool? {
    let outcome = Locked<Bool?>(nil)
    sinks.drain { isDelivered in outcome.withLock { $0 = isDelivered } }
    clock.runUntilIdle()
    for _ in 0..<600 where outcome.current == nil { clock.advance(by: .milliseconds(100)) }
    return outcome.current
  }
}
