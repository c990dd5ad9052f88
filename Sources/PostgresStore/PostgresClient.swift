import Platform
import Store

/// A connection to a database that is not the state, for one thread at a time. All its values are text.
package final class PostgresClient {
  package struct Failure: Error, CustomStringConvertible {
    /// The cause, without the password.
    package let description: String
    /// The SQLSTATE; empty if the server did not answer.
    package let code: String
  }

  private static let patience = Duration.seconds(90)

  private let connection: PostgresConnection

  package static func isValid(url: String) -> Bool { (try? Server(url: url)) != nil }

  package init(url: String) throws(Failure) {
    do throws(StoreError) {
      connection = PostgresConnection(to: try Server(url: url), isForStore: false)
    } catch {
      throw Failure(description: error.description, code: "")
    }
  }

  /// `PostgreSQL at host:port/database`
  package var place: String { connection.server.place }

  /// Connects, unless it is connected and the server has not hung up meanwhile. Call it outside a transaction.
  package func ensureConnected() throws(Failure) {
    do { try connection.ensureConnected() } catch { throw Failure(description: error.description, code: "") }
  }

  /// Each parameter has the type `text`. In the rows, NULL is empty text.
  @discardableResult
  package func query(_ sql: String, _ texts: [String] = []) throws(Failure) -> [[String]] {
    let reply = try reply(to: sql, texts.map(Text.init))
    return reply.rows.map { row in (0..<reply.columnCount).map { row.bytes($0).text } }
  }

  /// Each parameter has the type `text[]`.
  package func run(_ sql: String, arrays: [[String?]]) throws(Failure) {
    let columns = arrays.map { values in
      var column = Column<Text>()
      for value in values { column.append(text: value) }
      return column
    }
    _ = try reply(to: sql, columns)
  }

  private func reply(to sql: String, _ parameters: [any Parameter]) throws(Failure) -> Reply {
    let reply: Reply
    do {
      reply = try connection.uncheckedReply(to: sql, parameters, patience: Self.patience)
    } catch {
      throw Failure(description: error.description, code: "")
    }
    if let failure = reply.failure { throw Failure(description: failure.message, code: failure.code) }
    return reply
  }
}

/// `text`
private struct Text: ArrayElement {
  static var type: UInt32 { 25 }
  static var arrayType: UInt32 { 1009 }
  let encoded: Bytes

  init(_ text: String) { encoded = Bytes(text.utf8) }
}
