import Configuration
import Control
import Engine
import Platform
import PostgresStore
import Store

/// An open store with its configuration, in a running program or in a command.
struct StoredState: Sendable {
  let store: any ExportableStore
  var configuration: Configuration
  let secrets: Secrets

  /// This machine's name among the nodes, where several share the store.
  var node: String? { store is any SharedStore ? Runtime.nodeName(for: configuration) : nil }

  /// Carries out a request, and lets other nodes know if it has changed anything.
  func perform(_ request: some StateRequestHandler) throws(Refusal) -> JSONObject {
    let reply = try request.perform(on: self)
    if type(of: request).kind == .change { try Refusal.ifStoreFails { try OrderWatcher.announce(in: store) } }
    return reply
  }

  /// Opens the state only to read it, whether or not the program runs. It takes no lock and creates nothing, and a
  /// state that does not exist yet reads as an empty one.
  static func read<Value>(_ configuration: Configuration, _ body: (StoredState) throws -> Value) throws(Exit) -> Value {
    let secrets = Secrets(configuration.secrets)
    do {
      let store = try configuration.state.openToRead() ?? SQLiteStore.temporary()
      defer { store.close() }
      return try body(StoredState(store: store, configuration: configuration, secrets: secrets))
    } catch {
      throw Exit(error, masking: secrets)
    }
  }
}

/// The handler of a `StateRequest`. A running program and a command call the same one.
protocol StateRequestHandler: StateRequest {
  /// May block.
  func perform(on state: StoredState) throws(Refusal) -> JSONObject
}

extension StateDefinition {
  /// Opens the state to write to it, and makes it if need be.
  /// - Parameter isBrief: the caller closes it within moments, so a `run` that starts meanwhile waits for it.
  func open(isBrief: Bool = false) throws(StoreError) -> any ExportableStore {
    switch location {
    case .folder(let path): try SQLiteStore(folder: path, isBrief: isBrief)
    case .nowhere: try SQLiteStore.temporary()
    case .postgres(let url): try PostgresStore(url: url)
    }
  }

  /// Nil if there is no state.
  func openToRead() throws(StoreError) -> (any ExportableStore)? {
    switch location {
    case .folder(let path): try SQLiteStore.reading(folder: path)
    case .nowhere: nil
    case .postgres(let url): try PostgresStore.reading(url: url)
    }
  }
}

extension Exit {
  /// A bad request is a wrong call, and any other error a failure.
  init(_ error: any Error, masking secrets: Secrets) {
    let message = secrets.masked("\(error)").printableLine
    self = error as? Exit ?? ((error as? Refusal)?.cause == .badRequest ? .misuse(message) : .failure(message))
  }
}

extension Refusal {
  /// Runs calls to the store, whose failure is no fault of the request.
  static func ifStoreFails<Value>(_ body: () throws -> Value) throws(Refusal) -> Value {
    do { return try body() } catch { throw error as? Refusal ?? .unavailable("\(error)") }
  }
}
