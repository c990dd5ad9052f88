import Foundation
import SchedulerKit
import Testing

@Suite struct DecimalTests {
  private func decoded(_ number: String) throws -> Decimal {
    try Record(json: JSON(parsing: #"{"data": \#(number)}"#)).data(as: Decimal.self)
  }

  @Test(arguments: ["0", "19.99", "-0.07", "1200", "1.5e-7", "2e30", "18446744073709551615"])
  func aNumberIsDecodedAsADecimal(number: String) throws {
    #expect(try decoded(number) == Decimal(string: number))
  }

  @Test func aNumberThatDoesNotFitIsAnError() {
    #expect(throws: DecodingError.self) { try decoded("1e300") }
  }
}
