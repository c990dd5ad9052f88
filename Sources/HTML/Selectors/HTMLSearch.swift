import Platform

/// Applies selectors to one document.
///
/// A selector is applied to the whole page once, a step at a time, and an item then takes its share of the matches.
/// So the time grows with the page, and not with the number of items or of ways to match.
package final class HTMLSearch {
  package typealias Element = HTMLDocument.Element

  package let document: HTMLDocument
  /// What is known by selector. The selector is kept too, so that no other can get its identity.
  private var matches: [ObjectIdentifier: (selector: CSSSelector, elements: [Element])] = [:]
  private var marks: [ObjectIdentifier: [Bool]] = [:]
  private var positions: [CSSSelector.Counting: [Int]] = [:]
  /// In nodes and bytes. Items that lie within each other could otherwise read the same text hundreds of times.
  private var workLeft: Int

  package init(_ document: HTMLDocument) {
    self.document = document
    workLeft = 20_000_000 + 16 * document.bytes.count + 100 * document.nodes.count
  }

  /// The matches within an element, in the order of the page, as the browser's `querySelectorAll` gives them.
  /// A selector that begins with a combinator starts from the element, and may reach its siblings.
  package func elements(matching selector: CSSSelector, in scope: Element = HTMLDocument.root) throws(HTMLError)
    -> ArraySlice<Element>
  {
    let all = try matchesInPage(of: selector)
    let inside = all[all.firstPlace(atOrAfter: scope + 1)..<all.firstPlace(atOrAfter: document.nodes[scope].end)]
    guard selector.paths.contains(where: \.isRelative) else { return inside }
    var found = Array(inside)
    for path in selector.paths where path.isRelative { found += try follow(path.steps, from: scope) }
    return found.sortedWithoutRepeats[...]
  }

  /// The text or the attribute of each match. A match that lacks the attribute is passed over.
  package func values(of query: CSSQuery, in scope: Element = HTMLDocument.root, atMost limit: Int = .max)
    throws(HTMLError) -> [String]
  {
    var candidates: ArraySlice<Element> = []
    if let selector = query.selector {
      candidates = try elements(matching: selector, in: scope)
    } else {
      candidates = [scope]
    }
    var values: [String] = []
    for element in candidates {
      if let name = query.attribute {
        let value = document.attribute(name, of: element)
        try spend(1 + document.nodes[element].content.count + (value?.utf8.count ?? 0))
        if let value { values.append(value) }
      } else {
        values.append(try text(of: element))
      }
      if values.count == limit { break }
    }
    return values
  }

  /// `HTMLDocument.text`, within the limit on work.
  package func text(of element: Element, inLines: Bool = false) throws(HTMLError) -> String {
    try spend(document.nodes[element..<document.nodes[element].end].reduce(0) { $0 + 1 + $1.content.count })
    return document.text(of: element, inLines: inLines)
  }

  private func spend(_ work: Int) throws(HTMLError) {
    workLeft -= work
    guard workLeft < 0 else { return }
    throw HTMLError(
      "the selectors read the page too many times over; do they match elements that lie within each other?",
      isLimit: true)
  }

  // MARK: Steps

  /// The matches of those of its paths that are not relative.
  private func matchesInPage(of selector: CSSSelector) throws(HTMLError) -> [Element] {
    if let known = matches[ObjectIdentifier(selector)] { return known.elements }
    var found: [Element] = []
    for path in selector.paths where !path.isRelative { found += try follow(path.steps, from: HTMLDocument.root) }
    if selector.paths.count > 1 { found = found.sortedWithoutRepeats }
    matches[ObjectIdentifier(selector)] = (selector, found)
    return found
  }

  private func follow(_ steps: [CSSSelector.Step], from start: Element) throws(HTMLError) -> [Element] {
    var current = [start]
    for step in steps where !current.isEmpty {
      current = try passing(step, among: reached(from: current, by: step.combinator))
    }
    return current
  }

  /// Both lists are in the order of the page, without repeats.
  private func reached(from elements: [Element], by combinator: CSSSelector.Combinator) -> [Element] {
    var found: [Element] = []
    func addSiblings(from first: Element?) {
      var next = first
      while let sibling = next {
        found.append(sibling)
        next = document.nextSibling(of: sibling)
      }
    }
    switch combinator {
    case .descendant:
      var covered = 0
      for element in elements where element >= covered {
        covered = document.nodes[element].end
        for place in element + 1..<covered where document.nodes[place].isElement { found.append(place) }
      }
      return found
    case .child: for element in elements { addSiblings(from: document.firstChild(of: element)) }
    case .nextSibling: found = elements.compactMap(document.nextSibling)
    case .laterSibling:
      var parents: Set<Element> = []
      for element in elements where parents.insert(document.parent(of: element)).inserted {
        addSiblings(from: document.nextSibling(of: element))
      }
    }
    return found.sorted()
  }

  /// The candidates that have the step's tag and pass its tests.
  private func passing(_ step: CSSSelector.Step, among candidates: consuming [Element]) throws(HTMLError) -> [Element] {
    var found = candidates
    try spend(found.count)
    if let name = step.tag {
      try spend(document.tags.count / 8)
      let tag = document.tags.firstIndex(of: name)
      found.removeAll { document.nodes[$0].tag != tag }
    }
    for test in step.tests where !found.isEmpty {
      try spend(found.count)
      try apply(test, to: &found)
    }
    return found
  }

  private func apply(_ test: CSSSelector.Test, to found: inout [Element]) throws(HTMLError) {
    switch test {
    case .attribute(let test): found.removeAll { !test.isPassed(by: $0, of: document) }
    case .empty: found.removeAll { document.nodes[$0].end > $0 + 1 }
    case .position(let step, let offset, let counting):
      let known = positions[counting] ?? document.positions(counting)
      positions[counting] = known
      found.removeAll { element in
        let distance = known[element] - offset
        return step == 0 ? distance != 0 : distance % step != 0 || distance / step < 0
      }
    case .language(let language):
      try spend(document.nodes.count + document.attributes.count)
      let isMarked = document.marks(ofLanguage: language)
      found.removeAll { !isMarked[$0] }
    case .matches(let selector), .not(let selector):
      let all = try matchesInPage(of: selector)
      let isWanted = if case .not = test { false } else { true }
      found.removeAll { all.holdsSorted($0) != isWanted }
    case .has(let selector):
      let isMarked = try marks(having: selector)
      found.removeAll { !isMarked[$0] }
    }
  }

  /// For each node, whether the selector finds something from there. It follows each path backwards.
  private func marks(having selector: CSSSelector) throws(HTMLError) -> [Bool] {
    if let known = marks[ObjectIdentifier(selector)] { return known }
    var isMarked = [Bool](repeating: false, count: document.nodes.count)
    for path in selector.paths {
      var current = reached(from: [HTMLDocument.root], by: .descendant)
      for step in path.steps.reversed() {
        try spend(document.nodes.count)
        current = document.elements(reaching: try passing(step, among: current), by: step.combinator)
      }
      for element in current { isMarked[element] = true }
    }
    marks[ObjectIdentifier(selector)] = isMarked
    return isMarked
  }
}

extension [HTMLDocument.Element] {
  fileprivate var sortedWithoutRepeats: Self { Set(self).sorted() }

  /// A binary search, for a sorted list.
  fileprivate func firstPlace(atOrAfter element: Element) -> Int {
    var low = 0
    var high = count
    while low < high {
      let middle = (low + high) / 2
      if self[middle] < element { low = middle + 1 } else { high = middle }
    }
    return low
  }

  fileprivate func holdsSorted(_ element: Element) -> Bool {
    let place = firstPlace(atOrAfter: element)
    return place < count && self[place] == element
  }
}
