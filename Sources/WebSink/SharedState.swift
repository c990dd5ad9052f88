import Records

/// What the connections of a web sink share. Their threads wait for it to change.
struct SharedState: Sendable {
  /// The streams that the sink reads.
  var sinkStreams: Set<String>
  /// The nodes of `/graph`.
  var graph: JSON
  /// The sink's option `inputs`.
  let inputFields: JSON
  /// Rises whenever there may be something new to read.
  var version = 0
  var eventClients = 0
  var isStopped = false
}
