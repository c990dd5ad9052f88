import Platform

/// The variables, labels and functions that are visible at a point of an expression.
struct Names {
  enum Meaning {
    /// A variable, a label or a function's parameter: the id of the frame that holds it.
    case frame(Int)
    case function(Function)
    /// An argument of a builtin that is defined in jq. It takes the parameter's place in the tree.
    case argument(Node)
  }

  /// Innermost last. A variable is `$name`, a label `*name` and a function `name/arity`.
  var visible: [(key: String, meaning: Meaning)] = []
  let globals: Set<String>
  var usedGlobals: Set<String> = []
  var globalFields: [Expression.VariableField] = []
  var usesNow = false
  var usesHTMLFormat = false
  var functions: [Function] = []
  private(set) var nextID = 0

  init(globals: Set<String>) { self.globals = globals }

  subscript(key: String) -> Meaning? { visible.last { $0.key == key }?.meaning }

  mutating func newID() -> Int {
    nextID += 1
    return nextID - 1
  }

  mutating func declare(_ key: String, id: Int) { visible.append((key, .frame(id))) }

  /// Forgets what was declared since there were `count` names.
  mutating func leave(to count: Int) { visible.removeLast(visible.count - count) }

  func complaint(aboutVariable name: String) -> String {
    if name == "ENV" { return "$ENV is not available: expressions cannot read the environment" }
    let known = visible.map(\.key).filter { $0.hasPrefix("$") }.map { String($0.dropFirst()) } + globals
    if let nearest = nearestName(to: name, among: known) { return "$\(name) is not defined; did you mean $\(nearest)?" }
    let offer = globals.sorted().map { "$" + $0 }.joined(separator: ", ")
    return "$\(name) is not defined" + (offer.isEmpty ? "" : "; here there is \(offer)")
  }

  func complaint(aboutFunction name: String, arity: Int) -> String {
    if Builtin.withheld.contains(name) {
      return "\(name) is not available: expressions cannot reach the environment, files or the process"
    }
    let known = (visible.map(\.key) + Builtin.all.keys).map { $0.split(separator: "/") }.filter { $0.count == 2 }
    let arities = Set(known.filter { $0[0] == name }.map { String($0[1]) }).sorted()
    guard arities.isEmpty else {
      let noun = arities == ["1"] ? "argument" : "arguments (separated by `;`)"
      return "\(name) takes \(arities.joined(separator: " or ")) \(noun), not \(arity)"
    }
    let unknown = "\(name)/\(arity) is not defined"
    let nearest = nearestName(to: name, among: known.map { String($0[0]) })
    guard arity == 0 else { return unknown + (nearest.map { "; did you mean \($0)?" } ?? "") }
    if globals.contains(name) { return "\(unknown); did you mean $\(name)?" }
    return "\(unknown); did you mean \(nearest.map { "\($0), " } ?? "")the field .\(name) or the text \"\(name)\"?"
  }
}
