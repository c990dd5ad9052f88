import Formats
import Platform

extension Body {
  /// The bodies to read: the bytes themselves, what they decompress to, or the chosen members of an archive.
  /// A member comes with its path.
  static func unpacking(_ bytes: Bytes, contentType: String?, name: String?, settings: ReadingSettings)
    throws(FormatError) -> [(path: String?, body: Body)]
  {
    guard Compression(of: bytes) != nil || ArchiveKind(of: bytes) != nil || settings.member != nil else {
      return [(nil, Body(bytes, contentType: contentType, name: name, settings: settings))]
    }
    let unpacker = Unpacker(limit: settings.limits.bodySize)
    let bytes = try unpacker.decompressed(bytes)
    guard let kind = ArchiveKind(of: bytes) else {
      guard settings.member == nil else { throw FormatError("member is set, but this is not a zip or tar archive") }
      return [(nil, Body(bytes, contentType: contentType, name: name, settings: settings))]
    }
    if settings.member == nil, let document = try zippedDocument(bytes, settings: settings, unpacker) {
      return [(nil, document)]
    }
    let wanted = try chosenPaths(among: unpacker.paths(in: bytes, of: kind), member: settings.member)
    let files = try unpacker.files(in: bytes, of: kind, where: wanted.contains)
    return try files.sorted { $0.path < $1.path }.map { file throws(FormatError) in
      do throws(FormatError) {
        let content = try unpacker.decompressed(file.bytes)
        let document = try zippedDocument(content, settings: settings, unpacker)
        return (file.path, document ?? Body(content, name: file.path, settings: settings))
      } catch {
        throw error.inFile(file.path)
      }
    }
  }

  /// The body of a zip that is one document, such as a workbook. Returns nil for any other bytes.
  private static func zippedDocument(_ bytes: Bytes, settings: ReadingSettings, _ unpacker: Unpacker)
    throws(FormatError) -> Body?
  {
    guard ArchiveKind(of: bytes) == .zip else { return nil }
    let paths = try unpacker.paths(in: bytes, of: .zip)
    guard let format = Format.allCases.first(where: { $0.kind.zipMarker.map(paths.contains) == true }) else {
      return nil
    }
    var settings = settings
    if !settings.isFormatExplicit { settings.format = format }
    var body = Body(bytes, settings: settings)
    body.unpacker = unpacker
    return body
  }

  private static func chosenPaths(among allPaths: [String], member: String?) throws(FormatError) -> Set<String> {
    func fileName(_ path: String) -> String { String(path.split(separator: "/").last ?? "") }
    // macOS adds these to the archives that it makes.
    let paths = allPaths.filter { !fileName($0).hasPrefix("._") && fileName($0) != ".DS_Store" }
    var listing: String { paths.sorted().prefix(10).joined(separator: ", ") + (paths.count > 10 ? " and others" : "") }
    guard !paths.isEmpty else { throw FormatError("the archive holds no file") }
    guard let member else {
      guard paths.count == 1 else {
        throw FormatError("the archive holds \(paths.count) files; set member to choose among \(listing)")
      }
      return Set(paths)
    }
    let glob = Glob(member.hasPrefix("./") ? String(member.dropFirst(2)) : member)
    // A bare name is looked for in the archive's folders only if it is no whole path.
    var chosen = paths.filter(glob.matches)
    if chosen.isEmpty { chosen = paths.filter { glob.matches(fileName($0)) } }
    guard !chosen.isEmpty else { throw FormatError("member '\(member)' matches no file; the archive holds \(listing)") }
    return Set(chosen)
  }
}
