/// What selectors ask about an element's relatives. Each is worked out for all elements in one pass over the page.
extension HTMLDocument {
  /// For each element, its position among its siblings, from 1.
  func positions(_ counting: CSSSelector.Counting) -> [Int] {
    var positions = [Int](repeating: 0, count: nodes.count)
    var countsByParentAndTag: [Int: Int] = [:]
    for step in nodes.indices {
      let place = counting.isFromEnd ? nodes.count - 1 - step : step
      let node = nodes[place]
      guard node.isElement else { continue }
      let group = node.parent * tags.count + (counting.isByTag ? node.tag : 0)
      positions[place] = countsByParentAndTag[group, default: 0] + 1
      countsByParentAndTag[group] = positions[place]
    }
    return positions
  }

  /// For each element, whether the nearest `lang` at or above it names this language.
  func marks(ofLanguage language: String) -> [Bool] {
    let test = AttributeTest("lang", .hasLanguagePrefix, language)
    var isMarked = [Bool](repeating: false, count: nodes.count)
    for place in nodes.indices where nodes[place].isElement {
      let inherits = valueRange(of: test.name, in: place) == nil
      isMarked[place] = inherits ? isMarked[nodes[place].parent] : test.isPassed(by: place, of: self)
    }
    return isMarked
  }

  /// The elements from which the combinator leads to one of the targets, in the order of the page.
  func elements(reaching targets: [Element], by combinator: CSSSelector.Combinator) -> [Element] {
    var isTarget = [Bool](repeating: false, count: nodes.count)
    var reaches = isTarget
    for target in targets { isTarget[target] = true }
    for place in nodes.indices.reversed() where nodes[place].isElement {
      switch combinator {
      case .descendant: if isTarget[place] || reaches[place] { reaches[nodes[place].parent] = true }
      case .child: if isTarget[place] { reaches[nodes[place].parent] = true }
      case .nextSibling: reaches[place] = nextSibling(of: place).map { isTarget[$0] } ?? false
      case .laterSibling: reaches[place] = nextSibling(of: place).map { isTarget[$0] || reaches[$0] } ?? false
      }
    }
    return nodes.indices.filter { reaches[$0] && nodes[$0].isElement }
  }
}
