import CLinux
import Glibc
import Platform
import PluginKit

/// The network, through libcurl. Its one thread starts with the first exchange, and replies are delivered on it.
package final class CurlTransport: HTTPTransport {
  private struct State {
    var inbox: CurlInbox?
    var lastID = 0
  }

  private let settings: NetworkSettings
  private let state = Locked(State())

  package init(settings: NetworkSettings = NetworkSettings()) { self.settings = settings }

  deinit { state.withLock { $0.inbox }?.commands.post(.stop) }

  package func start(_ exchange: Exchange, then: @escaping @Sendable (Result<HTTPReply, FetchError>) -> Void)
    -> @Sendable () -> Void
  {
    do {
      let (inbox, id) = try state.withLock { state throws(SystemError) in
        let inbox = if let running = state.inbox { running } else { try startThread() }
        state = State(inbox: inbox, lastID: state.lastID + 1)
        return (inbox, state.lastID)
      }
      inbox.commands.post(.start(id: id, exchange, then: then))
      return { inbox.commands.post(.cancel(id: id)) }
    } catch {
      then(.failure(FetchError(.network, error.description)))
      return {}
    }
  }

  private func startThread() throws(SystemError) -> CurlInbox {
    let inbox = try CurlInbox()
    SystemThread(name: "network") { [settings] in CurlLoop(inbox: inbox, settings: settings).run() }
    return inbox
  }
}

/// Carries commands to the network thread, and wakes it.
final class CurlInbox: Sendable {
  enum Command {
    case start(id: Int, Exchange, then: @Sendable (Result<HTTPReply, FetchError>) -> Void)
    case cancel(id: Int)
    case read(id: Int, then: CurlStream.Reader)
    case write(id: Int, Bytes)
    case stop
  }

  /// The epoll instance on which the thread sleeps.
  let poller: Int32
  let commands: Mailbox<Command>

  init() throws(SystemError) {
    let action = "start the network thread"
    do { commands = try Mailbox() } catch { throw SystemError(action, code: error.code) }
    poller = epoll_create1(Int32(EPOLL_CLOEXEC))
    var event = epoll_event(events: EPOLLIN.rawValue, data: epoll_data_t(fd: commands.descriptor))
    guard poller >= 0, epoll_ctl(poller, EPOLL_CTL_ADD, commands.descriptor, &event) == 0 else {
      throw SystemError(action)
    }
  }

  deinit { close(poller) }
}
