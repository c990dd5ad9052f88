import Hashing
import Platform
import PluginKit
import Programs

/// Makes pages of the messages that a tap prints.
struct TapMessages {
  private let isWanted: (_ stream: String) -> Bool
  private let limits: RunningProgram.Limits
  /// The `key_properties` of each stream.
  private var keys: [String: [String]]

  /// - Parameter streams: nil for all.
  init(catalog: Catalog?, streams: [String]?, limits: RunningProgram.Limits) {
    if let unwanted = catalog?.names(except: streams) {
      isWanted = { !unwanted.contains($0) }
    } else {
      isWanted = { streams?.contains($0) ?? true }
    }
    self.limits = limits
    keys = catalog?.keys ?? [:]
  }

  /// A page's checkpoint is its last `STATE`, so no state is stored before the records that precede it.
  /// An id counts once in a page, so a newer version of a record starts another page.
  mutating func pages(of lines: [LineSplitter.Line]) -> [Page] {
    var pages: [Page] = []
    var page = Page()
    var ids = Set<ByteKey>()
    for line in lines {
      do throws(FetchError) {
        let message = try line.json(within: limits)
        switch message["type"].string?.uppercased() {
        case "RECORD":
          guard let item = try item(of: message) else { continue }
          if !ids.insert(ByteKey(item.id)).inserted {
            pages.append(exchange(&page, with: Page()))
            ids = [ByteKey(item.id)]
          }
          page.items.append(item)
        case "STATE": if !message["value"].isNull { page.checkpoint = message["value"] }
        case "SCHEMA": if let stream = message["stream"].string { keys[stream] = message["key_properties"].names }
        case "BATCH":
          page.warnings.append("the tap sends BATCH messages, which are passed over; remove its batch_config")
        case nil: throw FetchError(.decoding, "is no Singer message (\(message.excerpt))")
        default: continue
        }
      } catch {
        page.errors.append(FetchError(error.kind, "output line \(line.number) \(error)"))
      }
    }
    let isEmpty = page.items.isEmpty && page.errors.isEmpty && page.warnings.isEmpty && page.checkpoint == nil
    return isEmpty ? pages : pages + [page]
  }

  /// Nil for a record of a stream that is not wanted.
  private func item(of message: JSON) throws(FetchError) -> Item? {
    let record = message["record"]
    guard let stream = message["stream"].filledText, let data = record.object else {
      throw FetchError(.decoding, "is a RECORD without a stream or a record (\(message.excerpt))")
    }
    guard isWanted(stream) else { return nil }
    let values = (keys[stream] ?? []).map { record[$0] }
    // Records that lack their key would otherwise all be one.
    let key = values.allSatisfy(\.isNull) ? Digest(of: record).hex : values.map { $0.text ?? "" }.joined(separator: ":")
    return Item(kind: stream, id: "\(stream):\(key)", data: data, raw: message)
  }
}
