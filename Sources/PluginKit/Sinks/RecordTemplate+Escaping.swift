import Expressions

extension RecordTemplate {
  /// The text, with the result of each expression passed through `escape`.
  package func text(for record: SinkRecord, escaping escape: (_ result: String, Expression) -> String)
    throws(FetchError) -> String
  {
    let json = try record.json()
    do { return try template.text(json, in: record.scope, escaping: escape) } catch { throw FetchError(error) }
  }
}
