import Records

/// Logs one line when a fault begins, and one when it is over.
struct FaultLog {
  let log: Log
  let subject: String
  private var isFaulty = false

  init(log: Log, subject: String) { (self.log, self.subject) = (log, subject) }

  mutating func note(_ fault: String) {
    if isFaulty { log.debug(fault, about: subject) } else { log.error(fault, about: subject) }
    isFaulty = true
  }

  mutating func clear() {
    if isFaulty { log.info("works again", about: subject) }
    isFaulty = false
  }
}
