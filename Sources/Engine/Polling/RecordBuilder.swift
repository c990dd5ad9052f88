import Configuration
import Expressions
import Hashing
import Streams

/// Makes records of a page's items: masks secrets, applies the feed's `filter`, and hashes the id and `watch`.
struct RecordBuilder {
  let order: PollJob
  let scope: Scope
  let secrets: Secrets

  func sight(_ page: Page, at time: Instant) -> HashedPage {
    var sighted = HashedPage(errors: page.errors)
    sighted.sightings.reserveCapacity(page.items.count)
    let fetchedAt = time.iso8601Milliseconds
    let mayHoldSecrets = !secrets.isEmpty
    for item in page.items {
      var record = record(of: item, fetchedAt: fetchedAt)
      if mayHoldSecrets { record = record.masked(by: secrets) }
      do {
        if let filter = order.filter, try !filter.first(record.json, in: scope).isTruthy { continue }
        let watched = try order.source.watch.map { watch throws(ExpressionError) in
          try watch.first(record.json, in: scope)
        }
        sighted.sightings.append(
          HashedRecord(record, id: Digest(of: record.id), watched: Digest(of: watched ?? record.content)))
      } catch {
        sighted.errors.append(FetchError(.expression, "item \(record.id.prefix(200)): \(error)").of(item: record.id))
      }
    }
    return sighted
  }

  private func record(of item: Item, fetchedAt: String) -> Record {
    let feed = order.parent?[.feed].string ?? order.name
    var record = Record(item, feed: feed, plugin: order.source.name, fetchedAt: fetchedAt)
    if let each = order.each?.value ?? order.parent?[extra: .each] { record[extra: .each] = each }
    if let parent = order.parent { record[extra: .parent] = parent[.id] }
    if order.addsRaw { record[extra: .raw] = item.raw }
    return record
  }
}

extension Record {
  /// Only what came from outside is masked, so that no secret can change the record's shape.
  func masked(by secrets: Secrets) -> Record {
    guard secrets.appear(in: json) else { return self }
    var masked = self
    for field in FieldPath.settable { masked[field] = secrets.masked(self[field]) }
    for extra in Extra.allCases { masked[extra: extra] = self[extra: extra].map(secrets.masked) }
    return masked
  }
}
