import Configuration
import Engine
import Platform
import Store

extension Command {
  static let reset = Command(
    name: "reset", summary: "Forget what a feed has seen, a stream holds, or an input was set to.", operands: ["NAME"],
    details: "A feed's next poll is a first run again. The program must not be running.",
    examples: ["scheduler reset headlines"]
  ) { arguments, environment throws(Exit) in
    let configuration = try environment.configurationWithoutKeys(arguments)
    let name = arguments.operands[0]
    let names =
      configuration.feeds.map(\.name) + configuration.skippedFeeds + configuration.streams.map(\.name)
      + configuration.inputs.map(\.name)
    guard names.contains(name) else {
      throw .misuse("there is no feed, stream or input '\(name)'" + hint(for: name, among: names))
    }
    do throws(StoreError) {
      let store = try configuration.state.open(isBrief: true)
      defer { store.close() }
      guard try (store as? any SharedStore)?.nodes().isEmpty != false else {
        throw StoreError(.inUse, "nodes are running on this state; stop them first")
      }
      for view in try store.withReplayCopies() { try Engine.reset(name, in: view, now: Instant.now) }
    } catch {
      throw .failure(Secrets(configuration.secrets).masked(error.description))
    }
    environment.say("\(name) has been reset")
  }
}
