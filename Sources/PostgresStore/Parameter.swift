import Platform

/// What can stand for a `$1` in a statement, in PostgreSQL's binary form.
protocol Parameter {
  /// The number by which the server knows the type.
  static var type: UInt32 { get }
  var encoded: Bytes { get }
}

/// A parameter of which there are arrays.
protocol ArrayElement: Parameter {
  static var arrayType: UInt32 { get }
}

/// `bigint`
extension Int: ArrayElement {
  static var type: UInt32 { 20 }
  static var arrayType: UInt32 { 1016 }
  var encoded: Bytes { withUnsafeBytes(of: Int64(self).bigEndian) { Bytes($0) } }
}

/// `bigint`, with the same bits.
extension UInt64: ArrayElement {
  static var type: UInt32 { Int.type }
  static var arrayType: UInt32 { Int.arrayType }
  var encoded: Bytes { Int(truncatingIfNeeded: self).encoded }
}

/// `bytea`
extension Bytes: ArrayElement, Parameter {
  static var type: UInt32 { 17 }
  static var arrayType: UInt32 { 1001 }
  var encoded: Bytes { self }
}

/// `bytea` too, so that neither the database's encoding nor its collation matters.
extension String: ArrayElement {
  static var type: UInt32 { Bytes.type }
  static var arrayType: UInt32 { Bytes.arrayType }
  var encoded: Bytes { Bytes(utf8) }
}

/// An array of one dimension, which is how one statement carries many rows.
struct Column<Element: ArrayElement>: Parameter {
  private var count = 0
  private var elements = Bytes()

  init() {}

  init(_ values: some Sequence<Element>) {
    for value in values { append(value) }
  }

  static var type: UInt32 { Element.arrayType }

  var size: Int { elements.count }

  mutating func append(_ value: Element?) {
    let bytes = value?.encoded
    elements.append(int32: bytes?.count ?? -1)
    elements += bytes ?? []
    count += 1
  }

  /// Spares the array that `encoded` would make for each of very many values.
  mutating func append(text: String?) {
    elements.append(int32: text?.utf8.count ?? -1)
    if let text { elements += text.utf8 }
    count += 1
  }

  var encoded: Bytes {
    var heading = Bytes()
    // Dimensions, whether NULLs may occur, the elements' type, their count, the first index.
    for field in [1, 1, Int(Element.type), count, 1] { heading.append(int32: field) }
    return heading + elements
  }
}

extension Bytes {
  fileprivate mutating func append(int32 number: Int) {
    Swift.withUnsafeBytes(of: Int32(clamping: number).bigEndian) { append(contentsOf: $0) }
  }
}
