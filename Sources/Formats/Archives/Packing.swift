import CArchive
import Platform

/// A way of compressing one file. It is known by the file's first bytes.
package enum Compression: String {
  case gzip, bzip2, xz, zstd

  static let endings = ["gz", "gzip", "bz2", "xz", "zst", "zstd"]

  package init?(of bytes: Bytes) {
    switch bytes.first {
    case 0x1F where bytes.starts(with: [0x1F, 0x8B, 0x08]): self = .gzip
    case 0x42 where Self.isBzip2(bytes): self = .bzip2
    case 0xFD where bytes.starts(with: [0xFD, 0x37, 0x7A, 0x58, 0x5A, 0x00]): self = .xz
    case 0x28 where bytes.starts(with: [0x28, 0xB5, 0x2F, 0xFD]): self = .zstd
    // pzstd starts with a frame that is to be skipped.
    case 0x50 where bytes.starts(with: [0x50, 0x2A, 0x4D, 0x18]): self = .zstd
    default: return nil
    }
  }

  /// Text can start with `BZh` too, so this also checks the mark of the first block, or of the end of an empty file.
  private static func isBzip2(_ bytes: Bytes) -> Bool {
    let block = bytes.dropFirst(4)
    return bytes.starts(with: "BZh".utf8)
      && (block.starts(with: "1AY&SY".utf8) || block.starts(with: [0x17, 0x72, 0x45, 0x38, 0x50, 0x90]))
  }

  /// Whether the bytes end with the checksum of no content. The libraries check that for all but bzip2.
  func endsAsEmptyFile(_ bytes: Bytes) -> Bool {
    switch self {
    case .bzip2: bytes.count >= 14 && bytes.suffix(4).allSatisfy { $0 == 0 }
    case .gzip, .xz, .zstd: true
    }
  }

  var libarchiveFilter: Int32 {
    switch self {
    case .gzip: ARCHIVE_FILTER_GZIP
    case .bzip2: ARCHIVE_FILTER_BZIP2
    case .xz: ARCHIVE_FILTER_XZ
    case .zstd: ARCHIVE_FILTER_ZSTD
    }
  }
}

/// A way of keeping several files in one. It is known by the file's first bytes.
package enum ArchiveKind: String {
  case zip, tar

  package init?(of bytes: Bytes) {
    let tarMark = bytes.dropFirst(257)
    if bytes.first == 0x50, bytes.starts(with: [0x50, 0x4B, 3, 4]) || bytes.starts(with: [0x50, 0x4B, 5, 6]) {
      self = .zip
    } else if tarMark.first == 0x75, tarMark.starts(with: "ustar\0".utf8) || tarMark.starts(with: "ustar  \0".utf8) {
      self = .tar
    } else {
      return nil
    }
  }
}
