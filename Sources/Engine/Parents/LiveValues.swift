import Configuration
import Hashing
import Store

/// Tells which stored values of `forEach.from` are polled under the present configuration.
///
/// An edit deletes no value, since it may be undone. Instead a value rests while its feed has another parent, or while
/// the value that its record came from is gone or rests too.
final class LiveValues {
  private let family: FeedFamily
  private let store: BufferedStore
  private let secrets: Secrets
  /// By origin with a list in `forEach`: its keys, as records show them.
  private var listedKeys: [String: Set<Digest>] = [:]
  /// The answers for the values of origins with `forEach.from`.
  private var known: [Digest: Bool] = [:]

  init(family: FeedFamily, store: BufferedStore, secrets: Secrets) {
    self.family = family
    self.store = store
    self.secrets = secrets
  }

  /// Must be called when stored values may have changed.
  func forgetAnswers() { if !known.isEmpty { known = [:] } }

  /// Also visits the values that are still under the feed's former name.
  func forEach(of child: FeedFamily.Child, _ visit: (StoredValue, ValueTable) -> Void) {
    var visited: Set<Digest> = []
    for case let table? in [child.table, child.formerTable] {
      table.forEach(in: store) { value in
        if visited.insert(value.digest).inserted, isLive(value, of: child) { visit(value, table) }
      }
    }
  }

  func isLive(_ value: StoredValue, of child: FeedFamily.Child) -> Bool {
    guard value.parent == child.parent || value.parent == child.formerParent else { return false }
    let isDirect = child.origins.contains(child.parent)
    guard child.origins.contains(isDirect ? child.parent : value.origin),
      let origin = family.origins[isDirect ? child.parent : value.origin]
    else { return true }
    // A stream may make one record of those of several values, which then belongs to none of them.
    guard let key = value.originKey else { return origin.forEach == nil || !isDirect }
    guard let originAsChild = family.children[origin.name] else { return keys(of: origin).contains(Digest(of: key)) }
    return isLive(key: key, of: originAsChild)
  }

  private func isLive(key: String, of child: FeedFamily.Child) -> Bool {
    let question = Digest(of: child.name).followed(by: Digest(of: key))
    if let answer = known[question] { return answer }
    // The former table is read first, since another node may be moving the value out of it.
    let former = child.formerTable?.value(key, in: store)
    let answer = (child.table.value(key, in: store) ?? former).map { isLive($0, of: child) } ?? false
    known[question] = answer
    return answer
  }

  private func keys(of origin: FeedDefinition) -> Set<Digest> {
    if let keys = listedKeys[origin.name] { return keys }
    let keys = Set((origin.forEach ?? []).map { Digest(of: FeedDefinition.Each(secrets.masked($0.value)).key) })
    listedKeys[origin.name] = keys
    return keys
  }
}
