import Configuration
import Engine
import Glibc
import Platform
import Store

/// A real engine on a state that is thrown away, which tells each exchange on standard error.
struct Scratch {
  let engine: Engine
  let store: any Store
  let log: Log
  private let cache = newCacheFolder

  static var newCacheFolder: String {
    Path.join(getenv("TMPDIR").map { String(cString: $0) } ?? "/tmp", "scheduler-\(UInt64.random(in: 0 ... .max))")
  }

  init(for configuration: Configuration, _ arguments: Arguments, _ environment: CommandEnvironment) throws(Exit) {
    let secrets = Secrets(configuration.secrets)
    log = Log(level: .info, secrets: secrets, write: environment.say)
    do { store = try SQLiteStore.temporary() } catch { throw .failure(error.description) }
    let transport = Narrator(inner: try Runtime.transport(for: arguments, secrets: secrets)) {
      environment.say(secrets.masked($0).printableLine)
    }
    var runtime = Runtime(threadsOn: store, transport: transport, for: configuration, log: log)
    runtime.isReplay = arguments.has(.replay)
    runtime.cacheFolder = cache
    engine = Engine(runtime)
  }

  /// Stops the engine, and says whether anything failed.
  func stop() -> Bool {
    defer { Files.removeTree(cache) }
    return waitFor { engine.stop(then: $0) }
  }

  private struct Narrator: HTTPTransport {
    let inner: any HTTPTransport
    let say: @Sendable (String) -> Void

    func start(_ exchange: Exchange, then: @escaping @Sendable (Result<HTTPReply, FetchError>) -> Void)
      -> @Sendable () -> Void
    {
      let began = SystemClock.monotonic.now
      return inner.start(exchange) { result in
        let time = "\((SystemClock.monotonic.now - began).inMilliseconds) ms"
        let request = "\(exchange.method) \(WebAddress(exchange.url)?.withoutSecrets ?? "")"
        switch result {
        case .failure(let error): say("\(request) → \(error.message), \(time)")
        case .success(let reply):
          say(
            "\(request) → \(reply.status), \(reply.headers["content-type"] ?? "no type"), \(counted(reply.body.count, "byte")), \(time)"
          )
        }
        then(result)
      }
    }
  }
}

/// Blocks until the work calls back.
func waitFor<Value: Sendable>(_ work: (@escaping @Sendable (Value) -> Void) -> Void) -> Value {
  let outcome = Locked<Value?>(nil)
  work { value in outcome.withLock { $0 = value } }
  while true {
    if let value = outcome.wait(for: { $0 }) { return value }
  }
}

extension WebAddress {
  /// Without a user and password, and with the values of secret parameters masked, however short.
  fileprivate var withoutSecrets: String {
    var address = self
    address.userInfo = nil
    address.encodedQuery = encodedQuery?.split(separator: "&").map { entry in
      let name = String(entry.prefix { $0 != "=" })
      return Secrets.isSecret(name: name) ? "\(name)=\(Secrets.mask)" : String(entry)
    }.joined(separator: "&")
    return address.description
  }
}

extension Store {
  /// Visits every entry of a journal that nobody is writing to.
  func forEachEntry(_ visit: (JournalEntry) -> Void) throws(StoreError) {
    let head = try head()
    var seq = 0
    while seq < head {
      let slice = try read(after: seq, streams: nil, maxBytes: 1 << 20)
      slice.entries.forEach(visit)
      seq = slice.through
    }
  }
}
