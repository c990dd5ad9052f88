import Configuration
import Expressions
import Hashing
import Platform
import Store

/// Makes records of a page's items. It masks secrets, applies the feed's `filter`, and hashes the id and `watch`.
struct RecordBuilder {
  let job: PollJob
  let scope: Scope
  let secrets: Secrets

  func records(from page: Page, at time: Instant) -> HashedPage {
    var hashed = HashedPage(errors: page.errors, warnings: page.warnings, itemCount: page.items.count)
    var records: [Record] = []
    var entries = NewEntries(expectedCount: page.items.count)
    var writer = JSONWriter(capacity: 4000)
    hashed.hashes.reserveCapacity(page.items.count)
    if job.pageForm != .journalBodies { records.reserveCapacity(page.items.count) }
    let name = job.name
    let origin = Origin(of: job, at: time)
    let mayHoldSecrets = !secrets.isEmpty
    let formerSecrets = job.hasHistory ? secrets.maskedInFormat1 : nil
    for item in page.items {
      let unmasked = origin.record(of: item)
      let record = mayHoldSecrets ? unmasked.masked(by: secrets) : unmasked
      let watched: Digest
      do {
        if let filter = job.filter, try !filter.first(record.json, in: scope).isTruthy { continue }
        watched = try watchedHash(of: record, ignoringDate: item.ignoresDateChanges)
      } catch {
        let shownID = record.id.shortenedForMessage
        hashed.errors.append(FetchError(.expression, "item \(shownID): \(error)").of(item: record.id))
        continue
      }
      var hints = IdentityHints()
      if mayHoldSecrets && record.id != item.id { hints.sealedID = secrets.sealed(.string(item.id)).string }
      if job.hasHistory {
        hints.otherIDs = item.otherIDs
        if item.formerReading != nil || item.ignoresDateChanges || formerSecrets?.appear(in: unmasked.json) == true {
          let former = item.formerReading.map(origin.record) ?? unmasked
          hints.former = formerHashes(of: former.masked(by: formerSecrets ?? secrets))
        }
      }
      if !hints.isEmpty { hashed.contents.hints[hashed.hashes.count] = hints }
      hashed.hashes.append(HashedPage.Hashes(id: Digest(of: record.id), watched: watched))
      if job.pageForm != .records {
        record.writeJournalBody(with: &writer)
        writer.withBytes { entries.append(stream: name, body: $0) }
      }
      if job.pageForm != .journalBodies { records.append(record) }
    }
    hashed.contents.records = records
    hashed.contents.entries = entries
    return hashed
  }

  private func watchedHash(of record: Record, ignoringDate: Bool = false) throws(ExpressionError) -> Digest {
    if let watch = job.source.watch { return Digest(of: try watch.first(record.json, in: scope)) }
    guard ignoringDate else { return record.contentDigest }
    var undated = record
    undated[.publishedAt] = .null
    return undated.contentDigest
  }

  private func formerHashes(of record: Record) -> (id: Digest, watched: Digest)? {
    (try? watchedHash(of: record)).map { (Digest(of: record.id), $0) }
  }

  /// The fields that are the same for all records of a page.
  private struct Origin {
    let feed: String
    let plugin: String
    let fetchedAt: String
    let extras: [JSONObject.Pair]
    let addsRaw: Bool

    init(of job: PollJob, at time: Instant) {
      feed = job.parent?[.feed].string ?? job.name
      plugin = job.source.name
      fetchedAt = time.iso8601Milliseconds
      addsRaw = job.addsRaw
      var extras: [JSONObject.Pair] = []
      func add(_ extra: Record.Extra, _ value: JSON) { extras.append(JSONObject.Pair(extra.rawValue, value)) }
      if let each = job.each?.value ?? job.parent?[extra: .each] { add(.each, each) }
      if let parent = job.parent ?? job.each?.parent { add(.parent, parent[.id]) }
      self.extras = extras
    }

    func record(of item: Item) -> Record {
      var record = Record(item, feed: feed, plugin: plugin, fetchedAt: fetchedAt, extras: extras)
      if addsRaw { record[extra: .raw] = item.raw }
      return record
    }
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
