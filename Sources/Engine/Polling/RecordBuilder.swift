import Configuration
import Expressions
import Hashing
import Streams

/// Makes records of a page's items. It masks secrets, applies the feed's `filter`, and hashes the id and `watch`.
struct RecordBuilder {
  let order: PollJob
  let scope: Scope
  let secrets: Secrets

  func sight(_ page: Page, at time: Instant) -> HashedPage { records(from: page, at: time) }

  func records(from page: Page, at time: Instant) -> HashedPage {
    var hashed = HashedPage(errors: page.errors, warnings: page.warnings)
    hashed.sightings.reserveCapacity(page.items.count)
    let fetchedAt = time.iso8601Milliseconds
    let mayHoldSecrets = !secrets.isEmpty
    let formerSecrets = secrets.maskedInFormat1
    for item in page.items {
      let unmasked = record(of: item, fetchedAt: fetchedAt)
      let record = mayHoldSecrets ? unmasked.masked(by: secrets) : unmasked
      do {
        if let filter = order.filter, try !filter.first(record.json, in: scope).isTruthy { continue }
        let watched = try watchedHash(of: record)
        var history = ItemHistory()
        if mayHoldSecrets && record.id != item.id { history.sealedID = secrets.sealed(.string(item.id)).string }
        if let formerSecrets, formerSecrets.appear(in: unmasked.json) {
          history.former = formerHashes(of: unmasked.masked(by: formerSecrets))
        }
        if !history.isEmpty { hashed.histories[hashed.sightings.count] = history }
        hashed.sightings.append(HashedRecord(record, id: Digest(of: record.id), watched: watched))
      } catch {
        let shownID = record.id.shortenedForMessage
        hashed.errors.append(FetchError(.expression, "item \(shownID): \(error)").of(item: record.id))
      }
    }
    if order.parent != nil { hashed.separateIDsThatMaskingMerged() }
    return hashed
  }

  private func watchedHash(of record: Record) throws(ExpressionError) -> Digest {
    guard let watch = order.source.watch else { return Digest(of: record.content) }
    return Digest(of: try watch.first(record.json, in: scope))
  }

  private func formerHashes(of record: Record) -> (id: Digest, watched: Digest)? {
    (try? watchedHash(of: record)).map { (Digest(of: record.id), $0) }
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
  /// Masks only the fields that came from outside, so that no secret can change the record's shape.
  func masked(by secrets: Secrets) -> Record {
    guard secrets.appear(in: json) else { return self }
    var masked = self
    for field in FieldPath.settable { masked[field] = secrets.masked(self[field]) }
    for extra in Extra.allCases { masked[extra: extra] = self[extra: extra].map(secrets.masked) }
    return masked
  }
}

extension String {
  var shortenedForMessage: String { count > 200 ? prefix(200) + "…" : self }
}
