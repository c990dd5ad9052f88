import CPostgres
import Platform

/// The server's answer to one statement, with values in binary form.
final class Reply {
  /// One row of an answer.
  struct Fields {
    fileprivate let reply: Reply
    fileprivate let row: Int32

    func isNull(_ column: Int32) -> Bool { PQgetisnull(reply.result, row, column) == 1 }

    func bytes(_ column: Int32) -> Bytes {
      let count = Int(PQgetlength(reply.result, row, column))
      return Bytes(UnsafeRawBufferPointer(start: PQgetvalue(reply.result, row, column), count: count))
    }

    /// A `bigint`; also a narrower number that is not negative, or a boolean. NULL is 0.
    func number(_ column: Int32) -> Int { bytes(column).reduce(0) { $0 << 8 | Int($1) } }

    func optionalNumber(_ column: Int32) -> Int? { isNull(column) ? nil : number(column) }
  }

  private let result: OpaquePointer

  init(_ result: OpaquePointer) { self.result = result }

  deinit { PQclear(result) }

  var rows: [Fields] { (0..<PQntuples(result)).map { Fields(reply: self, row: $0) } }

  var columnCount: Int32 { PQnfields(result) }

  /// The first column of the first row; 0 without one.
  var number: Int { rows.first?.number(0) ?? 0 }

  /// The SQLSTATE is empty when the failure is libpq's own.
  var failure: (message: String, code: String)? {
    guard PQresultStatus(result) != PGRES_COMMAND_OK, PQresultStatus(result) != PGRES_TUPLES_OK else { return nil }
    return (field("M") ?? String(cString: PQresultErrorMessage(result)), field("C") ?? "")
  }

  private func field(_ letter: Unicode.Scalar) -> String? {
    PQresultErrorField(result, Int32(letter.value)).map { String(cString: $0) }
  }
}
