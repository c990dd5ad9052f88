/// Logs one line when a fault begins, and one when it is over.
package struct FaultLog {
  private let log: Log
  private let subject: String
  private var isFaulty = false

  package init(log: Log, subject: String) {
    self.log = log
    self.subject = subject
  }

  package mutating func note(_ fault: String) {
    if isFaulty { log.debug(fault, about: subject) } else { log.error(fault, about: subject) }
    isFaulty = true
  }

  package mutating func clear() {
    if isFaulty { log.info("works again", about: subject) }
    isFaulty = false
  }
}
