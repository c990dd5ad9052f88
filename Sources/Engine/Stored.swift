import Hashing
import Platform
import PluginKit

// Reading and writing the fields of stored rows. A field past the end of a row reads as nil, so new fields can be
// appended without a migration.

extension Bytes {
  mutating func append(text: String?) { append(counted: (text ?? "").utf8) }
  mutating func append(json: JSON) { append(counted: json.isNull ? [] : json.serialized) }
  mutating func append(flag: Bool) { append(number: flag ? 1 : 0) }

  mutating func append(time: Instant?) {
    append(flag: time != nil)
    if let time { append(number: time.unixMicroseconds) }
  }
}

extension ByteReader {
  mutating func text() -> String? { counted().flatMap { $0.isEmpty ? nil : String(decoding: $0, as: UTF8.self) } }
  mutating func flag() -> Bool { number() == 1 }
  mutating func time() -> Instant? { flag() ? number().map(Instant.init(unixMicroseconds:)) : nil }

  mutating func json() -> JSON {
    counted().flatMap { $0.isEmpty ? nil : try? JSON(parsing: $0, maxDepth: JSON.ownDepth) } ?? .null
  }
}
