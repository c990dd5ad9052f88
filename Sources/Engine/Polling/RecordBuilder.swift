import Configuration
import Expressions
import Hashing
import Streams

/// Makes records of a page's items. It masks secrets, applies the feed's `filter`, and hashes the id and `watch`.
struct RecordBuilder {
  let job: PollJob
  let scope: Scope
  let secrets: Secrets

  func records(from page: Page, at time: Instant) -> HashedPage {
    var hashed = HashedPage(errors: page.errors, warnings: page.warnings)
    hashed.items.reserveCapacity(page.items.count)
    let fetchedAt = time.iso8601Milliseconds
    let mayHoldSecrets = !secrets.isEmpty
    let formerSecrets = secrets.maskedInFormat1
    for item in page.items {
      let unmasked = record(of: item, fetchedAt: fetchedAt)
      let record = mayHoldSecrets ? unmasked.masked(by: secrets) : unmasked
      do {
        if let filter = job.filter, try !filter.first(record.json, in: scope).isTruthy { continue }
        let watched = try watchedHash(of: record, ignoringDate: item.ignoresDateChanges)
        var hints = IdentityHints(otherIDs: item.otherIDs)
        if mayHoldSecrets && record.id != item.id { hints.sealedID = secrets.sealed(.string(item.id)).string }
        if item.formerReading != nil || item.ignoresDateChanges || formerSecrets?.appear(in: unmasked.json) == true {
          let former = item.formerReading.map { self.record(of: $0, fetchedAt: fetchedAt) } ?? unmasked
          hints.former = formerHashes(of: former.masked(by: formerSecrets ?? secrets))
        }
        if !hints.isEmpty { hashed.hints[hashed.items.count] = hints }
        hashed.items.append(HashedRecord(record, id: Digest(of: record.id), watched: watched))
      } catch {
        let shownID = record.id.shortenedForMessage
        hashed.errors.append(FetchError(.expression, "item \(shownID): \(error)").of(item: record.id))
      }
    }
    if job.parent != nil { hashed.separateIDsThatMaskingMerged() }
    return hashed
  }

  private func watchedHash(of record: Record, ignoringDate: Bool = false) throws(ExpressionError) -> Digest {
    if let watch = job.source.watch { return Digest(of: try watch.first(record.json, in: scope)) }
    guard ignoringDate else { return Digest(of: record.content) }
    var undated = record
    undated[.publishedAt] = .null
    return Digest(of: undated.content)
  }

  private func formerHashes(of record: Record) -> (id: Digest, watched: Digest)? {
    (try? watchedHash(of: record)).map { (Digest(of: record.id), $0) }
  }

  private func record(of item: Item, fetchedAt: String) -> Record {
    let feed = job.parent?[.feed].string ?? job.name
    var record = Record(item, feed: feed, plugin: job.source.name, fetchedAt: fetchedAt)
    if let each = job.each?.value ?? job.parent?[extra: .each] { record[extra: .each] = each }
    if let parent = job.parent { record[extra: .parent] = parent[.id] }
    if job.addsRaw { record[extra: .raw] = item.raw }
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
