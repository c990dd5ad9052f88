import Glibc

/// Text as a key that compares by its bytes. Swift's own `==` takes `é` and `e` + U+0301 as equal.
@usableFromInline package struct ByteKey: Hashable, Comparable, Sendable {
  package let text: String

  package init(_ text: String) { self.text = text }

  @usableFromInline package static func == (left: ByteKey, right: ByteKey) -> Bool {
    left.text.hasSameBytes(as: right.text)
  }

  @usableFromInline package static func < (left: ByteKey, right: ByteKey) -> Bool {
    left.text.compareBytes(with: right.text) < 0
  }

  @usableFromInline package func hash(into hasher: inout Hasher) {
    var text = text
    text.withUTF8 { hasher.combine(bytes: UnsafeRawBufferPointer($0)) }
  }
}

extension String {
  @inlinable package func hasSameBytes(as other: String) -> Bool {
    guard utf8.count == other.utf8.count else { return false }
    return isSameInstance(as: other) || utf8.first == other.utf8.first && compareBytes(with: other) == 0
  }

  /// A quick test that is true for most equal keys, since a short string lives in its own two words.
  @inlinable func isSameInstance(as other: String) -> Bool {
    let words = (UInt64, UInt64).self
    return unsafeBitCast(self, to: words) == unsafeBitCast(other, to: words)
  }

  /// Negative, zero or positive, as `memcmp` orders the two in UTF-8.
  @usableFromInline package func compareBytes(with other: String) -> Int {
    var left = self
    var right = other
    return left.withUTF8 { left in
      right.withUTF8 { right in
        guard let first = left.baseAddress, let second = right.baseAddress else { return left.count - right.count }
        let order = memcmp(first, second, Swift.min(left.count, right.count))
        return order != 0 ? Int(order) : left.count - right.count
      }
    }
  }
}
