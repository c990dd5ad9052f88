import Configuration
import Delivery
import Engine
import Platform
import PostgresStore
import Store

extension Command {
  static let migrate = Command(
    name: "migrate", summary: "Copy a state folder into the PostgreSQL database of state.url.", operands: ["[FOLDER]"],
    details: "FOLDER is by default .scheduler beside the configuration. The program must not be running, and the "
      + "database must be unused. This machine's file and stdout sinks go on where they were.",
    examples: ["scheduler migrate", "scheduler migrate /var/lib/scheduler"]
  ) { arguments, environment throws(Exit) in
    let configuration = try environment.configuration(arguments)
    guard case .postgres(let url) = configuration.state.location else {
      throw .misuse("there is no database to copy into; set `state: {url: postgresql://…}` in the configuration first")
    }
    let folder = arguments.operands.first ?? Path.join(configuration.folder, ".scheduler")
    // Opening it would make an empty state, and every item would then be emitted again.
    guard SQLiteStore.exists(in: folder) else {
      throw .misuse("there is no state in \(folder); name the folder that `state.path` named")
    }
    do throws(StoreError) {
      let source = try SQLiteStore(folder: folder)
      defer { source.close() }
      let database = try PostgresStore(url: url)
      defer { database.close() }
      let sinks = try StoredSinks.resolvingNames(in: configuration, on: source).sinks
      let cursors = CursorHandover(of: sinks, to: Runtime.nodeName(for: configuration), at: .now)
      let head = try source.head()
      try database.copy(from: source, adapt: cursors.adapt)
      environment.say("copied \(folder), up to seq \(head); start the nodes, and do not run on that folder again")
    } catch {
      throw .failure(Secrets(configuration.secrets).masked(error.description))
    }
  }
}
