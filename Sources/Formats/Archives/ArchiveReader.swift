import CArchive
import Glibc
import Platform

/// libarchive's reader over bytes in memory. It is valid only inside `reading`.
struct ArchiveReader {
  enum Kind {
    case compressed(Compression)
    case archive(ArchiveKind)
  }

  /// The table of functions is written once, while it is loaded.
  nonisolated(unsafe) private static let loadedLibrary: Result<archive_library, FormatError> = {
    var library = archive_library()
    guard let reason = archive_library_load(&library) else { return .success(library) }
    return .failure(
      FormatError(
        "packed files and workbooks need libarchive, which cannot be loaded (\(String(cString: reason))); "
          + "install it, on Debian as libarchive13"))
  }()

  private var library: archive_library
  private let handle: OpaquePointer
  /// What messages call the file, such as `gzip`.
  private let kindName: String

  static func reading<Value>(
    _ bytes: Bytes, as kind: Kind, _ body: (inout ArchiveReader) throws(FormatError) -> Value
  ) throws(FormatError) -> Value {
    let library = try loadedLibrary.get()
    guard let handle = library.archive_read_new() else {
      throw FormatError("there is no memory for unpacking", isLimit: true)
    }
    return try bytes.withUnsafeBufferPointer { buffer throws(FormatError) in
      defer { _ = library.archive_read_free(handle) }
      var reader = ArchiveReader(library, handle, kind: kind)
      let status = library.archive_read_open_memory(handle, buffer.baseAddress, buffer.count)
      // If the first block is cut off, libarchive takes the file for an empty one, and only the error's text shows it.
      guard status == ARCHIVE_OK, library.archive_error_string(handle) == nil else { throw reader.failure }
      return try body(&reader)
    }
  }

  private init(_ library: archive_library, _ handle: OpaquePointer, kind: Kind) {
    self.library = library
    self.handle = handle
    switch kind {
    case .compressed(let compression):
      kindName = compression.rawValue
      // Exactly one filter. If libarchive chose them, it would unpack layer upon layer out of sight of our limit.
      _ = library.archive_read_append_filter(handle, compression.libarchiveFilter)
      _ = library.archive_read_support_format_raw(handle)
      _ = library.archive_read_support_format_empty(handle)
    case .archive(.zip):
      kindName = "zip"
      // This reader starts from the directory at the end, so a zip that is cut off is an error.
      _ = library.archive_read_support_format_zip_seekable(handle)
    case .archive(.tar):
      kindName = "tar"
      _ = library.archive_read_support_format_tar(handle)
    }
  }

  /// Moves to the next regular file and returns its path. Returns nil after the last.
  mutating func nextFile() throws(FormatError) -> String? {
    while true {
      var name: UnsafePointer<CChar>?
      var isFile: Int32 = 0
      let status = archive_library_next(&library, handle, &name, &isFile)
      if status == ARCHIVE_EOF { return nil }
      guard status == ARCHIVE_OK || status == ARCHIVE_WARN else { throw failure }
      guard isFile != 0 else { continue }
      let path = name.map { String(cString: $0) } ?? ""
      return path.hasPrefix("./") ? String(path.dropFirst(2)) : path
    }
  }

  /// The content of the current file. Returns nil as soon as it is larger than `limit`.
  func content(limit: Int) throws(FormatError) -> Bytes? {
    var content = Bytes()
    var chunk = Bytes(repeating: 0, count: 1 << 16)
    while true {
      let count = library.archive_read_data(handle, &chunk, 1 << 16)
      if count == 0 { return content }
      guard count > 0 else { throw failure }
      guard count <= limit - content.count else { return nil }
      content += chunk[..<count]
    }
  }

  private var failure: FormatError {
    let reason = library.archive_error_string(handle).map { " (\(String(cString: $0).withoutOuterSpace))" } ?? ""
    return FormatError("the \(kindName) file is cut off, damaged or encrypted\(reason)")
  }
}
