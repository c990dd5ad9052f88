/// Something that starting with an edited configuration would do to the stored state. `check --state` lists these.
package struct EditEffect: Equatable, Sendable {
  package enum Kind: String, Sendable {
    /// A feed has left the file, so what it has seen will be forgotten.
    case forgotten
    /// A feed will emit again what was emitted before.
    case anew
    /// A step of a stream starts with an empty state.
    case reset
    /// The records that a stream holds, or that a sink has yet to write, are lost.
    case dropped
  }

  /// The feed, stream or sink.
  package let name: String
  package let kind: Kind
  /// How many records, or remembered items, it concerns.
  package let records: Int
  /// A sentence for people that says why, and how to avoid it.
  package let explanation: String

  package init(name: String, kind: Kind, records: Int, explanation: String) {
    self.name = name
    self.kind = kind
    self.records = records
    self.explanation = explanation
  }
}
