import Platform
import PluginKit

/// A sender or recipient: `ana@example.com`, or `Ana <ana@example.com>`.
struct MailAddress: OptionValue {
  let name: String?
  let address: String

  var domain: String { String(address.drop { $0 != "@" }.dropFirst()) }

  static var optionType: OptionType { OptionType(.text) }

  static func read(_ input: OptionInput) throws(OptionError) -> MailAddress? {
    guard let text = try input.json().text?.withoutOuterSpace else { return nil }
    guard !text.holds("{{") else { throw OptionError("an address takes no template, so that no record can choose it") }
    guard let address = MailAddress(text) else {
      throw OptionError(expected: "one address in ASCII, such as ana@example.com or Ana <ana@example.com>")
    }
    return address
  }

  init?(_ text: String) {
    if text.hasSuffix(">"), let bracket = text.firstIndex(of: "<") {
      let written = String(text[..<bracket].filter { $0 != "\"" }).withoutOuterSpace
      // This would be a list of addresses, of which only the last would get the mail.
      if written.contains("@"), written.contains(",") { return nil }
      name = written.isEmpty ? nil : written
      address = String(text[bracket...].dropFirst().dropLast())
    } else {
      name = nil
      address = text
    }
    let parts = address.utf8.split(separator: UInt8(ascii: "@"), omittingEmptySubsequences: false)
    guard parts.count == 2, address.utf8.count <= 254,
      parts.allSatisfy({ !$0.isEmpty && $0.allSatisfy(Self.isAllowed) })
    else { return nil }
  }

  private static func isAllowed(_ byte: UInt8) -> Bool {
    byte.isASCIILetter || byte.isASCIIDigit || ".!#$%&'*+-/=?^_`{|}~".utf8.contains(byte)
  }
}
