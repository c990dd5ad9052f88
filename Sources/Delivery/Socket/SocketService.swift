import CLinux
import Glibc
import Platform

/// A running socket server, as other threads see it.
package final class SocketService: Sendable {
  private let mailbox: Mailbox<SocketServer.Message>
  private let thread: SystemThread
  private let clients = Locked(0)

  package init(path: String, mode: UInt32, names: [String], context: ServerContext) throws {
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
      let desk = SocketDesk(sink: context.sink, context: context, mailbox: mailbox)
      SocketServer(file: file, poller: poller, desk: desk, names: Set(names), head: head, count: clients)
        .run()
      close(poller)
      withExtendedLifetime(observation) {}
    }
  }

  package var clientCount: Int { clients.current }

  package func update(names: [String]) { mailbox.post(.names(Set(names))) }

  package func stop() {
    mailbox.post(.stop)
    thread.join(atMost: .seconds(2))
  }
}
