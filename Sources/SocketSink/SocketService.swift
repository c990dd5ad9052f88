import CLinux
import Delivery
import Glibc
import Platform

/// Runs a `SocketServer` on its own thread. Any thread may call it.
package final class SocketService: Sendable {
  private let mailbox: Mailbox<SocketServer.Message>
  private let thread: SystemThread
  private let clients = Locked(0)

  /// Starts to listen at `path`.
  /// - Parameter names: the streams that clients may read.
  package init(path: String, mode: UInt32, names: [String], context: ServerContext) throws {
    let mailbox = try Mailbox<SocketServer.Message>()
    let observation = context.store.observe { mailbox.post(.headMoved) }
    let head = try context.store.head()
    let listener = try SocketFile(path, mode: mode)
    let epoll = epoll_create1(Int32(EPOLL_CLOEXEC))
    guard epoll >= 0 else {
      let error = SystemError("watch \(path)")
      listener.remove()
      throw error
    }
    self.mailbox = mailbox
    thread = SystemThread(name: "socket") { [clients] in
      let server = SocketServer(
        listener: listener, epoll: epoll, context: context, mailbox: mailbox, sinkStreams: Set(names), head: head,
        clientCount: clients)
      server.run()
      close(epoll)
      withExtendedLifetime(observation) {}
    }
  }

  package var clientCount: Int { clients.current }

  /// Changes the streams that clients may read. They stay connected.
  package func update(names: [String]) { mailbox.post(.sinkStreams(Set(names))) }

  /// Sends clients their remaining records, disconnects them, and removes the socket's file.
  package func stop() {
    mailbox.post(.stop)
    thread.join(atMost: .seconds(2))
  }
}
