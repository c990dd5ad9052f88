import Platform

/// Unpacks compressed files and archives, up to one limit for all that it unpacks.
package final class Unpacker {
  /// A file that was compressed again on its way has two layers. More than a few are an attack.
  private static let maxLayers = 3

  private let limit: Int
  private var remaining: Int

  package init(limit: Int) {
    self.limit = limit
    remaining = limit
  }

  /// The bytes without their compression. Bytes that are not compressed are returned as they are.
  package func decompressed(_ bytes: Bytes) throws(FormatError) -> Bytes {
    var bytes = bytes
    var layers = 0
    while let compression = Compression(of: bytes) {
      layers += 1
      guard layers <= Self.maxLayers else {
        throw FormatError("the file is compressed more than \(Self.maxLayers) times over", isLimit: true)
      }
      bytes =
        try compression == .gzip ? counted(Gzip.content(of: bytes, limit: remaining)) : content(of: bytes, compression)
    }
    return bytes
  }

  private func content(of bytes: Bytes, _ compression: Compression) throws(FormatError) -> Bytes {
    let content = try ArchiveReader.reading(bytes, as: .compressed(compression)) { reader throws(FormatError) in
      try reader.nextFile() == nil ? [] : try counted(reader.content(limit: remaining))
    }
    // libarchive takes a file that ends in its header for an empty one.
    if content.isEmpty, !compression.endsAsEmptyFile(bytes) {
      throw FormatError("the \(compression.rawValue) file is cut off")
    }
    return content
  }

  /// The paths of the regular files in an archive, in the archive's order.
  package func paths(in archive: Bytes, of kind: ArchiveKind) throws(FormatError) -> [String] {
    try ArchiveReader.reading(archive, as: .archive(kind)) { reader throws(FormatError) in
      var paths: [String] = []
      while let path = try reader.nextFile() { paths.append(path) }
      return paths
    }
  }

  /// The files of an archive whose paths are wanted, in the archive's order.
  package func files(in archive: Bytes, of kind: ArchiveKind, where isWanted: (String) -> Bool) throws(FormatError)
    -> [(path: String, bytes: Bytes)]
  {
    if kind == .tar {
      // libarchive accepts a tar that is cut off between two files. A whole one ends in a block of zeros.
      guard archive.suffix(512).allSatisfy({ $0 == 0 }) else { throw FormatError("the tar file is cut off") }
      // The files of a `.tar.gz` were counted when the tar was decompressed, and must not count twice.
      remaining += min(archive.count, limit - remaining)
    }
    return try ArchiveReader.reading(archive, as: .archive(kind)) { reader throws(FormatError) in
      var files: [(path: String, bytes: Bytes)] = []
      while let path = try reader.nextFile() {
        if isWanted(path) { files.append((path, try counted(reader.content(limit: remaining)))) }
      }
      return files
    }
  }

  /// Counts content against the limit. Nil stands for content that has passed it.
  private func counted(_ content: Bytes?) throws(FormatError) -> Bytes {
    guard let content else {
      throw FormatError("unpacked, it is larger than limits.bodySize (\(limit) bytes)", isLimit: true)
    }
    remaining -= content.count
    return content
  }
}
