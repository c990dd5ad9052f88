import Configuration

extension StreamGraph {
  /// Each stream's operators with what they hold, and how many records an hour it has emitted on this node.
  ///
  /// The counts are null for a stream that another node runs. The first call reads the store.
  package var status: JSON {
    let hours = max((host.scheduler.uptime - createdAt).inSeconds, 60) / 3600
    let members = streams.map { stream -> (String, JSON) in
      let pipeline = pipeline(named: stream.name)
      let steps = stream.operatorNames.enumerated().map { index, name -> JSON in
        let running = pipeline?.listedOperators[index]
        return ["step": .string(name), "holds": JSON(running?.heldRecords), "failing": JSON(running?.failingCalls)]
      }
      let perHour = Double(pipeline?.emittedCount ?? 0) / hours
      return (stream.name, ["steps": .array(steps), "perHour": JSON((perHour * 10).rounded() / 10)])
    }
    return .object(JSONObject(members))
  }
}
