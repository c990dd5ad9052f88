import Platform

/// A record that waits in a backlog, with the place at which it goes on.
struct PostponedRecord {
  let stream: String
  let checkpoint: Checkpoint
  /// When the record would have gone on, on the stream's clock. Steps count their waits from this time.
  let arrivalTime: Instant
  let content: GroupedRecord

  /// The record with the present names of its stream and source.
  func renamed(by renames: [String: String]) -> PostponedRecord {
    guard !renames.isEmpty else { return self }
    let place: Checkpoint =
      switch checkpoint {
      case .entrance(let source): .entrance(source: renames[source] ?? source)
      case .missedEntrance(let source): .missedEntrance(source: renames[source] ?? source)
      case .exit: checkpoint
      }
    return PostponedRecord(
      stream: renames[stream] ?? stream, checkpoint: place, arrivalTime: arrivalTime, content: content)
  }
}

extension PostponedRecord {
  init?(stored: Bytes) {
    var reader = ByteReader(stored)
    guard let stream = reader.counted(), let checkpoint = reader.counted().flatMap({ Checkpoint(Array($0).text) }),
      let time = reader.number(),
      let content = GroupedRecord(stored: reader.rest)
    else { return nil }
    self.init(
      stream: Array(stream).text, checkpoint: checkpoint, arrivalTime: Instant(unixMicroseconds: time),
      content: content)
  }

  var stored: Bytes {
    var bytes = Bytes()
    bytes.append(counted: stream.utf8)
    bytes.append(counted: checkpoint.description.utf8)
    bytes.append(number: arrivalTime.unixMicroseconds)
    return bytes + content.stored
  }
}
