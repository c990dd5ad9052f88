/// Carries a value or closure to another thread. As in Combine, the compiler does not check that this is safe.
package struct Unchecked<Value>: @unchecked Sendable {
  package let value: Value

  package init(_ value: Value) { self.value = value }
}
