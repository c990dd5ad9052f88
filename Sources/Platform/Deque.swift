/// A first-in, first-out queue that releases each element as it leaves.
@usableFromInline package struct Deque<Element> {
  @usableFromInline var front: [Element] = []
  @usableFromInline var back: [Element] = []

  @inlinable package init() {}

  @inlinable package var count: Int { front.count + back.count }
  @inlinable package var isEmpty: Bool { front.isEmpty && back.isEmpty }
  @inlinable package var first: Element? { front.last ?? back.first }

  @inlinable package mutating func append(_ element: Element) { back.append(element) }
  @inlinable package mutating func prepend(_ element: Element) { front.append(element) }

  @discardableResult
  @inlinable package mutating func popFirst() -> Element? {
    if front.isEmpty {
      guard back.count > 1 else { return back.popLast() }
      swap(&front, &back)
      front.reverse()
    }
    return front.popLast()
  }
}

extension Deque: Sendable where Element: Sendable {}
