import CMosquitto
import Glibc
import Platform
import PluginKit

/// A connection to an MQTT 3.1.1 broker, through libmosquitto. Its calls block, and one thread at a time may make them.
///
/// The library acknowledges a message as soon as it has read it, but in its threaded mode it only queues that packet.
/// Packets leave in `nextEvents`, so a message is acknowledged when its receiver asks for the next ones.
final class BrokerConnection: @unchecked Sendable {
  enum Event {
    case message(topic: String, payload: Bytes)
    case subscribed(id: Int32, isGranted: Bool)
    case published(id: Int32)
  }

  /// After this long without traffic we ping the broker, and it then has as long to answer.
  static let keepAlive = Duration.seconds(30)

  private static let atLeastOnce: Int32 = 1
  private static let longestSleep = Duration.milliseconds(500)
  /// How much is read before it is handed on.
  private static let mostReads = 1000
  private static let mostBytes = 1 << 20

  private static let loadedLibrary: Result<mosquitto_library, FetchError> = {
    var library = mosquitto_library()
    guard let reason = mosquitto_library_load(&library) else { return .success(library) }
    return .failure(
      FetchError(
        .plugin,
        "mqtt needs libmosquitto, which cannot be loaded (\(String(cString: reason))); "
          + "install it, on Debian as libmosquitto1"))
  }()

  private let library: mosquitto_library
  private let url: ServerURL<BrokerOptions.Schemes>
  private var handle: OpaquePointer?
  /// The broker's answer to our connecting: 0 if it has accepted.
  private var welcome: Int32?
  private var events: [Event] = []
  private var eventBytes = 0
  private var failure: FetchError?
  /// The first error in the library's log, which says more about TLS than its codes do.
  private var loggedError: String?

  /// Connects and signs in.
  /// - Parameter keepsSession: whether the broker keeps our subscriptions and their messages while we are away.
  init(to broker: BrokerOptions, clientID: String, keepsSession: Bool, timeout: Duration, isCancelled: () -> Bool)
    throws(FetchError)
  {
    library = try Self.loadedLibrary.get()
    url = broker.url
    handle = library.mosquitto_new(clientID, !keepsSession, Unmanaged.passUnretained(self).toOpaque())
    guard handle != nil else { throw fault(.plugin, "the client id is not valid") }
    _ = library.mosquitto_threaded_set(handle, true)
    _ = library.mosquitto_int_option(handle, MOSQ_OPT_TCP_NODELAY, 1)
    setCallbacks()
    try setCredentials(of: broker)
    try connect(within: timeout, isCancelled: isCancelled)
  }

  deinit { library.mosquitto_destroy(handle) }

  /// An id that every broker must accept: at most 23 letters and digits.
  static func randomClientID() -> String { "scheduler" + String(UInt64.random(in: 0..<1 << 56), radix: 16) }

  /// - Returns: the id of the event that answers it.
  func subscribe(to filter: String) throws(FetchError) -> Int32 {
    var id: Int32 = 0
    try check(library.mosquitto_subscribe(handle, &id, filter, Self.atLeastOnce))
    return id
  }

  func unsubscribe(from filter: String) throws(FetchError) {
    try check(library.mosquitto_unsubscribe(handle, nil, filter))
  }

  /// - Returns: the id of the event with which the broker acknowledges it.
  func publish(_ payload: Bytes, to topic: String, retain: Bool) throws(FetchError) -> Int32 {
    var id: Int32 = 0
    let size = Int32(clamping: payload.count)
    try check(library.mosquitto_publish(handle, &id, topic, size, payload, Self.atLeastOnce, retain))
    return id
  }

  /// Acknowledges the messages that were returned before, and waits for a moment for more events. There may be none.
  func nextEvents() throws(FetchError) -> [Event] {
    if events.isEmpty, failure == nil {
      do { try serveSocket() } catch { failure = error }
    }
    if events.isEmpty, let failure { throw failure }
    eventBytes = 0
    return exchange(&events, with: [])
  }

  /// Says goodbye. It would acknowledge what has been read, so it is only for a connection without subscriptions.
  func disconnect() {
    _ = library.mosquitto_disconnect(handle)
    _ = library.mosquitto_loop_write(handle, 1)
  }

  /// An error that names the broker.
  func fault(_ kind: FetchError.Kind, _ cause: String) -> FetchError { FetchError(kind, "\(url.origin): \(cause)") }

  // MARK: Connecting

  private static func at(_ pointer: UnsafeMutableRawPointer?) -> BrokerConnection? {
    pointer.map { Unmanaged.fromOpaque($0).takeUnretainedValue() }
  }

  private func setCallbacks() {
    library.mosquitto_connect_callback_set(handle) { _, connection, code in
      BrokerConnection.at(connection)?.welcome = code
    }
    library.mosquitto_publish_callback_set(handle) { _, connection, id in
      BrokerConnection.at(connection)?.events.append(.published(id: id))
    }
    library.mosquitto_subscribe_callback_set(handle) { _, connection, id, count, levels in
      let isGranted = UnsafeBufferPointer(start: levels, count: Int(count)).allSatisfy { $0 <= 2 }
      BrokerConnection.at(connection)?.events.append(.subscribed(id: id, isGranted: isGranted))
    }
    library.mosquitto_message_callback_set(handle) { _, connection, message in
      guard let connection = BrokerConnection.at(connection), let message = message?.pointee, let topic = message.topic
      else { return }
      let payload = Bytes(UnsafeRawBufferPointer(start: message.payload, count: Int(message.payloadlen)))
      connection.events.append(.message(topic: String(cString: topic), payload: payload))
      connection.eventBytes += payload.count
    }
    library.mosquitto_log_callback_set(handle) { _, connection, level, text in
      guard level == Int32(MOSQ_LOG_ERR), let connection = BrokerConnection.at(connection), let text else { return }
      connection.loggedError = connection.loggedError ?? String(cString: text)
    }
  }

  private func setCredentials(of broker: BrokerOptions) throws(FetchError) {
    if let user = broker.user ?? url.user {
      try check(library.mosquitto_username_pw_set(handle, user, broker.password ?? url.password))
    }
    guard url.isSecure else { return }
    let files = broker.tls?.files ?? TLSFiles()
    for case let path? in [files.ca, files.cert, files.key] where access(path, R_OK) != 0 {
      throw fault(.network, SystemError("read \(path)").description)
    }
    if files.ca == nil { _ = library.mosquitto_int_option(handle, MOSQ_OPT_TLS_USE_OS_CERTS, 1) }
    // The library takes a client's certificate only together with some authorities.
    let folder: String? = files.ca == nil ? "/etc/ssl/certs" : nil
    // With a callback for the pass phrase, OpenSSL never asks for one on the terminal.
    try check(
      library.mosquitto_tls_set(handle, files.ca, folder, files.cert, files.key ?? files.cert) { _, _, _, _ in 0 })
  }

  private func connect(within timeout: Duration, isCancelled: () -> Bool) throws(FetchError) {
    let deadline = SystemClock.monotonic.now + timeout
    func checkTime() throws(FetchError) {
      guard SystemClock.monotonic.now >= deadline || isCancelled() else { return }
      throw fault(.timeout, "no answer within \(timeout.readable)")
    }
    // The library's call has no time limit, so it gets a thread that can be left behind.
    let opener: SystemThread
    do {
      opener = try SystemThread(name: "mqtt-connect", stackSize: SystemThread.smallStackSize) { self.openSocket() }
    } catch {
      throw fault(.network, error.description)
    }
    while !opener.join(atMost: Self.longestSleep) { try checkTime() }
    while welcome == nil, failure == nil {
      do { try serveSocket() } catch { failure = error }
      if welcome == nil, failure == nil { try checkTime() }
    }
    if let welcome, welcome != 0 {
      let words = library.mosquitto_connack_string(welcome).map { String(cString: $0) } ?? "it refuses us"
      // 4 is a wrong user or password, and 5 is a lack of rights.
      throw fault(welcome == 4 || welcome == 5 ? .auth : .network, words)
    }
    if welcome == nil, let failure { throw failure }
  }

  private func openSocket() {
    let seconds = Int32(Self.keepAlive.components.seconds)
    do { try check(library.mosquitto_connect(handle, url.address.host, Int32(url.port), seconds)) } catch {
      failure = error
    }
  }

  // MARK: The socket

  /// Writes what is queued, and then reads what arrives in a moment. Nothing is written after a read.
  private func serveSocket() throws(FetchError) {
    _ = library.mosquitto_loop_misc(handle)
    guard library.mosquitto_socket(handle) >= 0 else { throw fault(.timeout, "the broker does not answer our pings") }
    try check(library.mosquitto_loop_write(handle, 1))
    let wanted = POLLIN | (library.mosquitto_want_write(handle) ? POLLOUT : 0)
    var watched = pollfd(fd: library.mosquitto_socket(handle), events: Int16(wanted), revents: 0)
    guard poll(&watched, 1, Int32(Self.longestSleep.inMilliseconds)) > 0 else { return }
    watched.events = Int16(POLLIN)
    for _ in 0..<Self.mostReads {
      try check(library.mosquitto_loop_read(handle, 1))
      guard eventBytes < Self.mostBytes, poll(&watched, 1, 0) > 0 else { return }
    }
  }

  private func check(_ status: Int32) throws(FetchError) {
    guard status != MOSQ_ERR_SUCCESS.rawValue else { return }
    let words = library.mosquitto_strerror(status).map { String(cString: $0) } ?? "error \(status)"
    throw fault(.network, loggedError ?? words)
  }
}
