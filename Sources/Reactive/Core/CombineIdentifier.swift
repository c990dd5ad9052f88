import Synchronization

/// A value that tells subscribers and subscriptions apart.
public struct CombineIdentifier: Hashable, Sendable, CustomStringConvertible {
  /// Counted identifiers are odd, so none equals an object's address.
  private static let lastCounted = Atomic<UInt>(1)

  private let value: UInt

  /// An identifier that equals no other.
  public init() { value = Self.lastCounted.add(2, ordering: .relaxed).newValue }

  /// The identifier of an object.
  public init(_ object: AnyObject) { value = UInt(bitPattern: ObjectIdentifier(object)) }

  public var description: String { "0x" + String(value, radix: 16) }
}

/// Something with a `CombineIdentifier`. A class gets one by default; a struct should store its own.
public protocol CustomCombineIdentifierConvertible {
  var combineIdentifier: CombineIdentifier { get }
}

extension CustomCombineIdentifierConvertible {
  public var combineIdentifier: CombineIdentifier { CombineIdentifier() }
}

extension CustomCombineIdentifierConvertible where Self: AnyObject {
  public var combineIdentifier: CombineIdentifier { CombineIdentifier(self) }
}
