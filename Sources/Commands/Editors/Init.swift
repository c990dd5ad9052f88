import Glibc
import Platform

extension Command {
  static let initialize = Command(
    name: "init", summary: "Write a first configuration. It never replaces a file.",
    examples: ["scheduler init && scheduler run"]
  ) { arguments, environment throws(Exit) in
    let path = arguments.configurationPath
    do throws(SystemError) {
      try Files.makeFolder(Path.folder(of: path))
      let descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0o644)
      guard descriptor >= 0 else { throw SystemError("write \(path)") }
      defer { close(descriptor) }
      try Files.write(Bytes(firstConfiguration.utf8), to: descriptor, named: path)
    } catch {
      throw .failure(error.code == EEXIST ? "\(path) exists already, and is left as it is" : error.description)
    }
    environment.say("wrote \(path); now try 'scheduler run\(arguments[.config].map { " -c " + $0 } ?? "")'")
  }
}

private let firstConfiguration = """
  # `scheduler run` starts this, and reloads it whenever you save. `scheduler check` checks it.

  feeds:                      # what to poll; `scheduler plugins` lists the sources
    frontpage:
      plugin: hackernews
      every: 5m
      with: {limit: 10}
    # blog:                   # `scheduler try URL` writes an entry like this for you
    #   plugin: rss
    #   with: {url: "https://example.com/feed.xml"}

  streams:                    # how to combine and narrow them; expressions are jq
    news:
      merge: [frontpage]
      steps:
        - filter: .title != null
        - distinct: {by: .url, within: 7d}

  sinks:                      # where the records go
    console: {type: stdout}
    bus: {type: socket, path: scheduler.sock}    # read it with `scheduler tail`

  """
