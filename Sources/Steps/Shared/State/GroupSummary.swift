import Platform

/// What a machine remembers about one group, apart from its cells and queues.
struct GroupSummary {
  var count = 0
  var wait: StepDeadlines.Wait?
  /// The key of the group's cells and queues. If it is nil, their key is the group's hash.
  var number: Int?
}

extension GroupSummary {
  init(stored: Bytes) {
    var reader = ByteReader(stored)
    self.init(count: reader.number() ?? 0)
    wait = StepDeadlines.Wait(from: &reader)
    number = reader.number()
  }

  /// Nil if there is nothing to remember. The number is stored only with a wait.
  var stored: Bytes? {
    guard let wait else { return count == 0 ? nil : Bytes(numbers: count) }
    var bytes = Bytes(numbers: count) + wait.key
    if let number { bytes.append(number: number) }
    return bytes
  }
}
