import HTTPServer
import Platform
import PluginKit

/// A server that the webhook feeds of one address share. It runs while any of them does.
struct Listener: Sendable {
  /// Beyond this, a new connection replaces the one that has waited or been sending for longest.
  private static let maxConnections = 512
  /// A port belongs to the process, and so does this list.
  private static let running = Locked<[String: Listener]>([:])

  private let server: HTTPServer
  private let endpoints: Locked<[String: Endpoint]>

  private init(on address: ListenAddress) throws(FetchError) {
    let endpoints = Locked<[String: Endpoint]>([:])
    self.endpoints = endpoints
    do {
      server = try HTTPServer(
        address, maxConnections: Self.maxConnections,
        screen: { head in
          let path = Listener.key(ofPath: head.path)
          let endpoint = endpoints.withLock { $0[path] }
          return endpoint?.screen(head) ?? .refuse(Answer(404, "no feed has this path").reply)
        })
    } catch {
      throw FetchError(.network, error.description)
    }
  }

  /// The same for each spelling of an address.
  static func key(of address: ListenAddress) -> String {
    address.host == "localhost" ? "127.0.0.1:\(address.port)" : address.description
  }

  /// The same with and without a slash at the end.
  static func key(ofPath path: String) -> String { "/" + path.split(separator: "/").joined(separator: "/") }

  /// Gives the endpoint the requests for a path, and starts to listen if no other feed does.
  /// - Returns: false if the path is taken.
  static func attach(_ endpoint: Endpoint, to address: ListenAddress, path: String) throws(FetchError) -> Bool {
    try running.withLock { running throws(FetchError) -> Bool in
      let listener = if let known = running[key(of: address)] { known } else { try Listener(on: address) }
      running[key(of: address)] = listener
      guard listener.endpoints.current[path]?.isClosed ?? true else { return false }
      listener.endpoints.withLock { $0[path] = endpoint }
      return true
    }
  }

  /// Frees the path unless another endpoint has taken it over, and stops the server after its last path.
  static func detach(_ endpoint: Endpoint, from address: ListenAddress, path: String) {
    running.withLock { running in
      guard let listener = running[key(of: address)] else { return }
      listener.endpoints.withLock { if $0[path] === endpoint { $0[path] = nil } }
      guard listener.endpoints.current.isEmpty else { return }
      running[key(of: address)] = nil
      // Stopping waits for the threads of the connections.
      SystemThread(name: "webhook-stop") { listener.server.stop() }
    }
  }
}
