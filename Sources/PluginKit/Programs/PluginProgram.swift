import Glibc
import Platform

/// Makes a program of a Swift plugin, which an installed `scheduler` runs through a `plugin.yaml`.
///
/// Its `main.swift` is `PluginProgram.main(Lobsters.self)`, and `lobsters manifest` prints that `plugin.yaml`.
public enum PluginProgram {
  /// Serves polls over standard input and output until the input is closed. With the argument `manifest`, it prints
  /// the plugin's `plugin.yaml` instead.
  public static func main(_ plugin: any SourcePlugin.Type) -> Never {
    let type = PluginType(plugin)
    switch Array(CommandLine.arguments.dropFirst()) {
    case []: serve(type)
    case ["manifest"]: write(Bytes(PluginManifest.yaml(of: type, program: ownPath).utf8), to: STDOUT_FILENO)
    default:
      let usage =
        "This is the plugin \(type.name) for scheduler. With the argument 'manifest' it prints its plugin.yaml.\n"
      write(Bytes(usage.utf8), to: STDERR_FILENO)
      exit(2)
    }
    exit(0)
  }

  private static func serve(_ plugin: PluginType) {
    // What the plugin prints goes to standard error, where it cannot be taken for a message.
    let output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)
    dup2(STDERR_FILENO, STDOUT_FILENO)
    let scheduler = ThreadScheduler(name: "plugin")
    let server = Confined(
      ProgramServer(plugin, on: scheduler) { write($0.json.serialized + [.newline], to: output) }, to: scheduler)
    while let line = readLine() {
      // A message that a later release adds is passed over.
      guard let message = (try? JSON(parsing: line, maxDepth: 2000)).flatMap(HostMessage.init) else { continue }
      server.send { $0.receive(message) }
    }
    server.send { $0.cancel() }
    scheduler.stop()
    scheduler.join(atMost: .seconds(1))
  }

  private static func write(_ bytes: Bytes, to descriptor: Int32) {
    do { try Files.write(bytes, to: descriptor, named: "the output") } catch { exit(1) }
  }

  private static var ownPath: String {
    var path = [CChar](repeating: 0, count: Int(PATH_MAX))
    let count = readlink("/proc/self/exe", &path, path.count)
    return path.prefix(max(count, 0)).map { UInt8(bitPattern: $0) }.text
  }
}
