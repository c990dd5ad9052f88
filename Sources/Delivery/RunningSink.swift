import Configuration

/// A sink of the present configuration. It has a worker if it writes, and a server if it listens.
struct RunningSink: Sendable {
  var definition: SinkDefinition
  var worker: SinkWorker?
  var server: (any ServerPlugin)?

  var name: String { definition.name }

  /// The sink's entry in `scheduler status`.
  func status(head: Int) -> JSON {
    var status: JSONObject = [
      "type": JSON(definition.plugin?.declaration.name), "from": .array(definition.from.map(JSON.string)),
    ]
    if let worker {
      let seq = worker.seq
      let current = worker.status.current
      let error = current.fault ?? current.refusal
      status["seq"] = JSON(seq)
      status["lag"] = JSON(max(head - seq, 0))
      status["skipped"] = JSON(current.skipped)
      status["error"] = JSON(error)
      status["state"] = .string(current.isPaused ? "paused" : error == nil ? "ok" : "failing")
      status["undeliverable"] = JSON(try? worker.undeliverableCount())
      status["resending"] = JSON(try? worker.resendingCount())
    }
    if let server { status["clients"] = JSON(server.clientCount) }
    return .object(status)
  }

  /// Whether a reload to this definition can leave it running.
  func canRunOn(as new: SinkDefinition?) -> Bool {
    new?.fingerprint == definition.fingerprint && new?.storedName == definition.storedName
  }

  /// Whether this sink cannot listen while the other does.
  func needsAddress(of other: RunningSink) -> Bool {
    switch (definition.plugin?.destination, other.definition.plugin?.destination) {
    case (.address(_, let port), .address(_, let otherPort)): port == otherPort
    case (let destination, let otherDestination): destination == otherDestination
    }
  }
}
