import CLinux
import Configuration
import Glibc
import Platform

/// The `socket` sink: the thread that serves its clients, as the rest of the program sees it.
final class SocketSink: ListeningSink {
  private let mailbox: Mailbox<SocketServer.Message>
  private let thread: SystemThread
  private let clients = Locked(0)

  init(_ definition: SinkDefinition, path: String, mode: UInt32, context: SinkContext) throws {
    let mailbox = try Mailbox<SocketServer.Message>()
    let observation = context.store.observe { mailbox.post(.headMoved) }
    let head = try context.store.head()
    let file = try SocketFile(path, mode: mode)
    let poller = epoll_create1(Int32(EPOLL_CLOEXEC))
    guard poller >= 0 else {
      let error = SystemError("watch \(path)")
      file.remove()
      throw error
    }
    self.mailbox = mailbox
    thread = SystemThread(name: "socket") { [clients] in
      let desk = SocketDesk(sink: definition.name, context: context, mailbox: mailbox)
      SocketServer(file: file, poller: poller, desk: desk, names: Set(definition.from), head: head, count: clients)
        .run()
      close(poller)
      withExtendedLifetime(observation) {}
    }
  }

  var clientCount: Int { clients.current }

  func update(from names: [String], in configuration: Configuration) { mailbox.post(.names(Set(names))) }

  func stop() {
    mailbox.post(.stop)
    thread.join(atMost: .seconds(2))
  }
}
