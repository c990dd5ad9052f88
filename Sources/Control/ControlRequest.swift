@_exported import Records

/// Something that a client or a sink asks of the running program, such as `set` or `status`.
///
/// A request is a struct with a name and a list of keys. The socket, the web sink, the command line and the forwarding
/// between nodes all read and write it through that list.
package protocol ControlRequest: Sendable {
  /// The `op` on the socket, the path on the web sink, and the first element of a forwarded request.
  static var name: String { get }
  static var kind: RequestKind { get }
  /// A forwarded request is stored as its values in this order, so add new keys at the end.
  static var keys: [RequestKey<Self>] { get }

  /// A request with default values, which decoding then replaces.
  init()
}

/// A request that needs only the stored state. It never reaches the engine, and a command can carry it out while the
/// program is not running.
package protocol StateRequest: ControlRequest {}

/// Who may send a request, and how it is answered.
package enum RequestKind: Sendable {
  /// It changes something. The web sink takes it as a POST, and the reply's `op` is `ok`.
  case change
  /// It only reads. The web sink takes it as a GET, and on the socket the reply's `op` is the request's name.
  case query
  /// It concerns the records that one client reads, so the server of that client handles it.
  case subscription
  /// A sink sends it. No client can.
  case sinkReport
}

/// Every request. Messages list them in this order.
package let controlRequests: [any ControlRequest.Type] = [
  SubscribeRequest.self,
  AckRequest.self,
  SetRequest.self,
  FetchRequest.self,
  StatusRequest.self,
  HistoryRequest.self,
  PauseRequest.self,
  ResumeRequest.self,
  ResendRequest.self,
  SinkErrorReport.self,
  SinkHealthReport.self,
]

/// The keys of the reply, of which there may be none, or the reason why the request was not carried out.
package typealias ControlReply = Result<JSONObject, Refusal>
