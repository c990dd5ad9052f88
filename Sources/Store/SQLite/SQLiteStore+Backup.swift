import Glibc
import Platform

extension SQLiteStore {
  /// Makes a new state folder that holds one snapshot of another store.
  ///
  /// The folder is filled under another name, and gets its own only when it is whole and synced. It may replace an
  /// empty folder, and nothing else.
  /// - Parameters:
  ///   - adapt: gives the key and the row that stand for one of the source's.
  ///   - progress: is told the bytes copied so far and the `seq` reached. It may throw to give up.
  package static func makeBackup(
    of source: any ExportableStore, in path: String,
    adapt: (Owner, Bytes, Row) -> (key: Bytes, row: Row) = { ($1, $2) },
    progress: (_ bytes: Int, _ seq: Int) throws(StoreError) -> Void = { _, _ in }
  ) throws(StoreError) {
    var path = Path.absolute(path)
    while path.utf8.count > 1, path.hasSuffix("/") { path.removeLast() }
    let taken = StoreError(.inUse, "\(path) exists already, and is left as it is; name a new folder")
    guard !Files.exists(path) || (try? Files.list(path))?.isEmpty == true else { throw taken }
    let parent = Path.folder(of: path)
    let draft = try StateFolder(Path.join(parent, ".\(Path.name(of: path)).partial"))
    do throws(StoreError) {
      try draft.createDatabase { database throws(StoreError) in
        try database.transaction { database throws(StoreError) in
          try database.copy(source, adapt: adapt, progress: progress)
        }
      }
      try sync(folder: draft.path)
      guard rename(draft.path, path) == 0 else {
        throw errno == ENOTEMPTY || errno == EEXIST ? taken : StoreError(SystemError("make the folder \(path)"))
      }
    } catch {
      Files.removeTree(draft.path)
      throw error
    }
    try sync(folder: parent)
  }

  private static func sync(folder: String) throws(StoreError) {
    let descriptor = open(folder, O_RDONLY | O_CLOEXEC)
    defer { if descriptor >= 0 { Glibc.close(descriptor) } }
    guard descriptor >= 0, fsync(descriptor) == 0 else { throw StoreError(SystemError("sync \(folder)")) }
  }
}

extension Database {
  fileprivate func copy(
    _ source: any ExportableStore, adapt: (Owner, Bytes, Row) -> (key: Bytes, row: Row),
    progress: (_ bytes: Int, _ seq: Int) throws(StoreError) -> Void
  ) throws(StoreError) {
    var bytes = 0
    let trimmed = try source.export { owner, key, row throws(StoreError) in
      let adapted = adapt(owner, key, row)
      try write([(adapted.key, adapted.row)], of: owner)
      bytes += key.count + row.value.count
      try progress(bytes, 0)
    } run: { chunk, last, time throws(StoreError) in
      try insert(chunk, through: last, time: time)
      bytes += chunk.packed.count
      try progress(bytes, last)
    }
    try run("UPDATE trimmed SET seq = ?", trimmed)
  }
}
