import Glibc
import Hashing
import Platform
import PluginKit

/// Saves each exchange of another transport in a folder, without its secrets, for `ReplayTransport`.
package final class RecordingTransport: HTTPTransport {
  /// These headers describe the connection, or the bytes before decompression.
  private static let unsavedHeaders: Set = [
    "connection", "content-encoding", "content-length", "keep-alive", "transfer-encoding",
  ]

  private let inner: any HTTPTransport
  private let folder: String
  private let secrets: Secrets
  /// How many replies to each request this run has saved.
  private let turns = Locked<[Digest: Int]>([:])

  package init(_ inner: any HTTPTransport, folder: String, secrets: Secrets) {
    self.inner = inner
    self.folder = folder
    self.secrets = secrets
  }

  package func start(_ exchange: Exchange, then: @escaping @Sendable (Result<HTTPReply, FetchError>) -> Void)
    -> @Sendable () -> Void
  {
    guard exchange.plugin != nil, !exchange.isSignIn else { return inner.start(exchange, then: then) }
    // A 304 would be of no use to a replay that starts without a state.
    var unconditional = exchange
    unconditional.headers.entries.removeAll { ["if-none-match", "if-modified-since"].contains($0.name.lowercased()) }
    return inner.start(unconditional) { [self] result in
      do throws(SystemError) {
        try save(Recording(request: SavedRequest(exchange, secrets: secrets), result: withoutSecrets(result)))
        then(result)
      } catch {
        then(.failure(FetchError(.plugin, "the reply was not recorded: \(error)")))
      }
    }
  }

  private func withoutSecrets(_ result: Result<HTTPReply, FetchError>) -> Result<HTTPReply, FetchError> {
    result.mapError { FetchError($0.kind, secrets.masked($0.message)) }.map { reply in
      let headers = reply.headers.entries.filter {
        !Self.unsavedHeaders.contains($0.name) && !Secrets.isSecret(name: $0.name)
      }
      return HTTPReply(
        status: reply.status, headers: Parameters(headers.map { ($0, secrets.masked($1)) }),
        body: secrets.masked(reply.body), url: "")
    }
  }

  private func save(_ recording: Recording) throws(SystemError) {
    let key = recording.request.key
    let words = recording.request.location.split { !$0.isASCII || !($0.isLetter || $0.isNumber || $0 == ".") }
    let stem = Path.join(folder, "\(words.dropFirst().joined(separator: "-").prefix(80))-\(key.hex.prefix(12))")
    let turn = turns.withLock {
      $0[key, default: 0] += 1
      return $0[key, default: 0]
    }
    try Files.makeFolder(folder)
    try Files.replace("\(stem)-\(turn).http", with: recording.written)
    // Remove the further replies that an earlier run saved for this request, or they would be replayed after ours.
    var stale = turn + 1
    while turn == 1, unlink("\(stem)-\(stale).http") == 0 { stale += 1 }
  }
}
