import Configuration
import Engine
import Glibc
import Platform
import Store
import Transport

extension Runtime {
  /// How many threads work that keeps the processors busy is spread over.
  static var processors: Int { min(max(sysconf(Int32(_SC_NPROCESSORS_ONLN)), 1), 8) }

  /// A runtime on real threads and the real clock, by default with a worker thread for each processor.
  init(
    threadsOn store: any Store, transport: any HTTPTransport, for configuration: Configuration, log: Log,
    workers: WorkerPool = WorkerPool(size: processors)
  ) {
    self.init(
      store: store, transport: transport, engine: ThreadScheduler(name: "engine"),
      writer: ThreadScheduler(name: "writer"),
      makeWorker: workers.makeWorker, log: log)
    commitIntervalUnderLoad = .milliseconds(20)
    let folder =
      if case .folder(let path) = configuration.state.location { path } else {
        Path.join(configuration.folder, ".scheduler")
      }
    cacheFolder = Path.join(folder, "cache")
    if store is any SharedStore {
      node = Self.nodeName(for: configuration)
      heartbeats = ThreadScheduler(name: "heartbeat")
    }
  }

  /// The network, or the recording that `--record` or `--replay` names.
  static func transport(for arguments: Arguments, secrets: Secrets) throws(Exit) -> any HTTPTransport {
    if let folder = arguments[.replay] {
      let replay = ReplayTransport(folder: folder, secrets: secrets)
      if let fault = replay.fault { throw .misuse(fault.message) }
      return replay
    }
    return arguments[.record].map { RecordingTransport(CurlTransport(), folder: $0, secrets: secrets) }
      ?? CurlTransport()
  }

  /// A name that stays the same after a restart, so that the node's file sinks go on where they were.
  static func nodeName(for configuration: Configuration) -> String {
    var name = [CChar](repeating: 0, count: 256)
    gethostname(&name, name.count - 1)
    return name.prefix { $0 != 0 }.map { UInt8(bitPattern: $0) }.text + ":" + configuration.folder
  }
}
