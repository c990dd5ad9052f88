import CCurl
import CLinux
import Glibc
import Platform
import PluginKit

/// The network thread: libcurl's multi interface, driven by epoll.
final class CurlLoop {
  private static let isReady = curl_global_init(Int(CURL_GLOBAL_SSL)) == CURLE_OK
  private static let mostSpareHandles = 256
  private static let mostKeptConnections = 512

  private let inbox: CurlInbox
  private let settings: NetworkSettings
  private let multi = CurlLoop.isReady ? curl_multi_init() : nil
  private var transfers: [Int: CurlTransfer] = [:]
  private var idsByHandle: [UnsafeMutableRawPointer: Int] = [:]
  /// The exchanges that stay open. Each outlives its transfer until it is closed, since it may hold unread bytes.
  private var streams: [Int: CurlStream] = [:]
  /// The transfers whose sockets are served here and not by libcurl.
  private var upgrades: [Int: CurlUpgrade] = [:]
  private var upgradeIDsBySocket: [Int32: Int] = [:]
  /// When the replies to those of them that have none yet are due.
  private var upgradeDeadlines: [Int: Duration] = [:]
  private var spareHandles: [UnsafeMutableRawPointer] = []
  /// When libcurl wants to be called, on the monotonic clock.
  private var deadline: Duration?
  /// Results wait here until all ready sockets have been served, so that one wake-up of the receiver serves many.
  private var finished: [(transfer: CurlTransfer, result: Result<HTTPReply, FetchError>)] = []
  private var troubledOrigins = TroubledOrigins()
  private var isStopped = false

  init(inbox: CurlInbox, settings: NetworkSettings) {
    self.inbox = inbox
    self.settings = settings
    let room = OpenFiles.connections(within: OpenFiles.raiseLimit())
    curl_multi_set_number(multi, CURLMOPT_MAXCONNECTS, min(room, Self.mostKeptConnections))
    curl_multi_set_callbacks(
      multi, Unmanaged.passUnretained(self).toOpaque(),
      { _, socket, wanted, loop, _ in
        CurlLoop.at(loop)?.watch(socket, for: wanted)
        return 0
      },
      { _, milliseconds, loop in
        CurlLoop.at(loop)?.deadline = milliseconds < 0 ? nil : SystemClock.monotonic.now + .milliseconds(milliseconds)
        return 0
      })
  }

  func run() {
    // libcurl reads international host names in the thread's character set.
    let locale = newlocale(1 << LC_CTYPE, "C.UTF-8", nil)
    let earlierLocale = uselocale(locale)
    var events = [epoll_event](repeating: epoll_event(), count: 256)
    while !isStopped {
      let next = upgradeDeadlines.values.min().map { min($0, deadline ?? $0) } ?? deadline
      let wait = next.map { max(0, ($0 - SystemClock.monotonic.now + .microseconds(999)).inMilliseconds) } ?? -1
      let count = epoll_wait(inbox.poller, &events, Int32(events.count), Int32(clamping: wait))
      for event in events[..<max(0, Int(count))] {
        if event.data.fd == inbox.commands.descriptor {
          inbox.commands.takeAll().forEach(perform)
        } else if let id = upgradeIDsBySocket[event.data.fd] {
          advanceUpgrade(id)
        } else {
          act(on: event)
        }
      }
      if let due = deadline, due <= SystemClock.monotonic.now {
        deadline = nil
        act(on: CURL_SOCKET_BAD, readiness: 0)
      }
      for (id, due) in upgradeDeadlines where due <= SystemClock.monotonic.now { advanceUpgrade(id) }
      for (transfer, result) in finished { transfer.then(result) }
      finished.removeAll(keepingCapacity: true)
    }
    for id in transfers.keys { remove(id) }
    spareHandles.forEach(curl_easy_cleanup)
    curl_multi_cleanup(multi)
    uselocale(earlierLocale)
    if let locale { freelocale(locale) }
  }

  private static func at(_ pointer: UnsafeMutableRawPointer?) -> CurlLoop? {
    pointer.map { Unmanaged.fromOpaque($0).takeUnretainedValue() }
  }

  private func perform(_ command: CurlInbox.Command) {
    switch command {
    case .stop: isStopped = true
    case .cancel(let id):
      remove(id)
      streams[id] = nil
    case .read(let id, let then):
      streams[id]?.read(then: then)
      resume(id)
    case .write(let id, let bytes):
      upgrades[id]?.write(bytes)
      advanceUpgrade(id)
    case .start(let id, let exchange, let then):
      guard let handle = spareHandles.popLast() ?? curl_easy_init() else {
        return then(.failure(FetchError(.network, "libcurl could not start")))
      }
      let precautions = troubledOrigins.precautions(for: exchange.url)
      if exchange.staysOpen { streams[id] = CurlStream(id: id, inbox: inbox) }
      let transfer = CurlTransfer(
        exchange, handle: handle, settings: settings, precautions: precautions, stream: streams[id], then: then)
      transfers[id] = transfer
      idsByHandle[handle] = id
      if transfer.refusal != nil || curl_multi_add_handle(multi, handle) != CURLM_OK {
        finish(id, code: CURLE_FAILED_INIT)
      }
    }
  }

  private func watch(_ socket: Int32, for wanted: Int32) {
    var event = epoll_event(events: 0, data: epoll_data_t(fd: socket))
    if wanted & CURL_POLL_IN != 0 { event.events |= EPOLLIN.rawValue }
    if wanted & CURL_POLL_OUT != 0 { event.events |= EPOLLOUT.rawValue }
    if wanted == CURL_POLL_REMOVE {
      epoll_ctl(inbox.poller, EPOLL_CTL_DEL, socket, nil)
    } else if epoll_ctl(inbox.poller, EPOLL_CTL_ADD, socket, &event) != 0 {
      epoll_ctl(inbox.poller, EPOLL_CTL_MOD, socket, &event)
    }
  }

  private func act(on event: epoll_event) {
    var readiness: Int32 = 0
    if event.events & (EPOLLIN.rawValue | EPOLLHUP.rawValue | EPOLLERR.rawValue) != 0 { readiness |= CURL_CSELECT_IN }
    if event.events & EPOLLOUT.rawValue != 0 { readiness |= CURL_CSELECT_OUT }
    act(on: event.data.fd, readiness: readiness)
  }

  private func act(on socket: Int32, readiness: Int32) {
    var count: Int32 = 0
    curl_multi_socket_action(multi, socket, readiness, &count)
    while let message = curl_multi_info_read(multi, &count)?.pointee {
      if message.msg == CURLMSG_DONE, let id = idsByHandle[message.easy_handle] {
        finish(id, code: message.data.result)
      }
    }
  }

  private func finish(_ id: Int, code: CURLcode) {
    guard let transfer = transfers[id] else { return }
    if code == CURLE_OK, transfer.asksForUpgrade, let stream = transfer.stream {
      let upgrade = CurlUpgrade(transfer, stream: stream)
      upgrades[id] = upgrade
      upgradeIDsBySocket[upgrade.socket] = id
      return advanceUpgrade(id)
    }
    let result = transfer.result(code)
    if code != CURLE_OK, transfer.refusal == nil, transfer.stream?.isOpen != true {
      troubledOrigins.noteFailure(code, of: transfer)
    }
    finish(id, with: result)
  }

  private func finish(_ id: Int, with result: CurlTransfer.Ending) {
    guard let transfer = transfers[id] else { return }
    remove(id)
    guard let stream = transfer.stream, stream.isOpen else {
      streams[id] = nil
      return finished.append((transfer, result))
    }
    if case .failure(let error) = result { stream.finish(with: error) } else { stream.finish(with: nil) }
  }

  /// Goes on receiving for a stream whose buffer has been read.
  private func resume(_ id: Int) {
    guard upgrades[id] == nil else { return advanceUpgrade(id) }
    guard let transfer = transfers[id], let stream = transfer.stream, stream.isPaused else { return }
    stream.isPaused = false
    let code = curl_easy_pause(transfer.handle, CURLPAUSE_CONT)
    if code != CURLE_OK { finish(id, code: code) }
  }

  private func advanceUpgrade(_ id: Int) {
    guard let upgrade = upgrades[id] else { return }
    if let ending = upgrade.advance() { return finish(id, with: ending) }
    upgradeDeadlines[id] = upgrade.deadline
    watch(upgrade.socket, for: upgrade.wanted)
  }

  private func remove(_ id: Int) {
    guard let transfer = transfers.removeValue(forKey: id) else { return }
    idsByHandle[transfer.handle] = nil
    if let upgrade = upgrades.removeValue(forKey: id) {
      upgradeIDsBySocket[upgrade.socket] = nil
      upgradeDeadlines[id] = nil
      watch(upgrade.socket, for: CURL_POLL_REMOVE)
    }
    withExtendedLifetime(transfer) {
      curl_multi_remove_handle(multi, transfer.handle)
      guard spareHandles.count < Self.mostSpareHandles else { return curl_easy_cleanup(transfer.handle) }
      curl_easy_reset(transfer.handle)
      spareHandles.append(transfer.handle)
    }
  }
}
