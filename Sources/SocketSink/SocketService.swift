import CLinux
import Delivery
import Glibc
import Platform

/// Runs a `SocketServer` on its own thread. Any thread may call it.
package final class SocketService: Sendable {
  private let mailbox: Mailbox<SocketServer.Message>
  private let thread: SystemThread
  private let clients: Locked<Int>

  /// Starts to listen at `path`.
  /// - Parameter names: the streams that clients may read.
  package convenience init(path: String, mode: UInt32, names: [String], context: ServerContext) throws {
    let mailbox = try Mailbox<SocketServer.Message>()
    let observation = context.store.observe { mailbox.post(.headMoved) }
    let head = try context.store.head()
    try self.init(
      listener: SocketListener(path, mode: mode), mailbox: mailbox, clients: Locked(0), observation: observation,
      head: head, names: names, context: context)
  }

  /// Starts to listen on the private socket. While it has no client, its thread sleeps through every commit.
  package convenience init(_ socket: PrivateSocket, names: [String], context: ServerContext) throws {
    let mailbox = try Mailbox<SocketServer.Message>()
    let clients = Locked(0)
    let observation = context.store.observe { if clients.current > 0 { mailbox.post(.headMoved) } }
    try self.init(
      listener: .listening(on: socket), mailbox: mailbox, clients: clients, observation: observation, head: 0,
      names: names, context: context)
  }

  private init(
    listener: SocketListener, mailbox: Mailbox<SocketServer.Message>, clients: Locked<Int>,
    observation: any AnyObject & Sendable, head: Int, names: [String], context: ServerContext
  ) throws {
    let epoll = epoll_create1(Int32(EPOLL_CLOEXEC))
    guard epoll >= 0 else {
      let error = SystemError("watch the socket")
      listener.remove()
      throw error
    }
    self.mailbox = mailbox
    self.clients = clients
    thread = SystemThread(name: "socket") {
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
