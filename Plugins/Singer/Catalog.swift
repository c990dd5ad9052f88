import Platform
import PluginKit

/// What a tap's discovery says of its streams.
struct Catalog {
  private let whole: JSONObject
  private let streams: [JSONObject]

  init?(_ json: JSON) {
    guard let whole = json.object, let streams = json["streams"].array else { return nil }
    self.whole = whole
    self.streams = streams.compactMap(\.object)
  }

  /// The catalog for `--catalog`, in which the wanted streams are selected with all their fields.
  /// - Parameter wanted: nil for all.
  func selecting(_ wanted: [String]?) throws(FetchError) -> JSON {
    let known = streams.flatMap(Self.names)
    if let unknown = wanted?.first(where: { !known.contains($0) }) {
      let advice = unknown.suggestion(among: Set(known).sorted())
      throw FetchError(.plugin, "streams: the tap has no stream \(unknown.quoted)\(advice)")
    }
    var result = whole
    result["streams"] = .array(streams.map { Self.marking($0, asSelected: Self.isWanted($0, wanted)) })
    return .object(result)
  }

  /// The names under which the streams that are not wanted could still send records.
  func names(except wanted: [String]?) -> Set<String> {
    let selected = streams.filter { Self.isWanted($0, wanted) }
    return Set(streams.flatMap(Self.names)).subtracting(selected.flatMap(Self.names))
  }

  /// The key of each stream, for a tap that sends no `SCHEMA`.
  var keys: [String: [String]] {
    let pairs = streams.flatMap { stream in Self.names(of: stream).map { ($0, stream["key_properties"]?.names ?? []) } }
    return Dictionary(pairs) { first, _ in first }
  }

  private static func names(of stream: JSONObject) -> [String] {
    ["stream", "tap_stream_id"].compactMap { stream[$0]?.string }
  }

  private static func isWanted(_ stream: JSONObject, _ wanted: [String]?) -> Bool {
    wanted?.contains(where: names(of: stream).contains) ?? true
  }

  private static func marking(_ stream: JSONObject, asSelected isSelected: Bool) -> JSON {
    var entries = stream["metadata"]?.array ?? []
    if !entries.contains(where: { $0["breadcrumb"] == [] }) { entries.append(["breadcrumb": [], "metadata": [:]]) }
    var marked = stream
    marked["metadata"] = .array(
      entries.map { entry in
        let isSupported = entry["metadata"]["inclusion"] != "unsupported"
        return entry.setting(
          "metadata", to: entry["metadata"].setting("selected", to: .bool(isSelected && isSupported)))
      })
    // Older taps look for the mark in the schema.
    if isSelected { marked["schema"] = stream["schema"]?.setting("selected", to: true) }
    return .object(marked)
  }
}

extension JSON {
  /// A list of names, which some taps write as a single name.
  var names: [String] { (array ?? [self]).compactMap(\.string) }

  fileprivate func setting(_ key: String, to value: JSON) -> JSON {
    var members = object ?? [:]
    members[key] = value
    return .object(members)
  }
}
