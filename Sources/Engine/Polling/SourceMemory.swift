import Platform
import PluginKit

/// What one poll of a source leaves for the next.
struct SourceMemory: Sendable {
  /// What follows the last success in the stored bytes. More fields come after these, so none can be appended.
  private enum StoredValidators: Int {
    case absent, plain, withRedirectTarget
  }

  /// `PluginUse.cursorFingerprint` when the cursor and position were stored.
  var cursorFingerprint: UInt64 = 0
  /// Any secrets in the cursor and the position are sealed.
  var cursor: JSON = .null
  var position: JSON = .null
  /// When the last complete poll began.
  var lastSuccess: Instant?
  var validators: Validators?

  init() {}

  init(from reader: inout ByteReader) {
    cursorFingerprint = reader.word() ?? 0
    cursor = reader.json()
    position = reader.json()
    lastSuccess = reader.time()
    guard let stored = reader.number().flatMap(StoredValidators.init), stored != .absent else { return }
    validators = Validators(
      request: reader.word() ?? 0, reply: reader.word() ?? 0, entityTag: reader.text(), lastModified: reader.text(),
      redirectTarget: stored == .withRedirectTarget ? reader.word() : nil)
  }

  func write(to bytes: inout Bytes) {
    bytes.append(word: cursorFingerprint)
    bytes.append(json: cursor)
    bytes.append(json: position)
    bytes.append(time: lastSuccess)
    guard let validators else { return bytes.append(number: StoredValidators.absent.rawValue) }
    let stored: StoredValidators = validators.redirectTarget == nil ? .plain : .withRedirectTarget
    bytes.append(number: stored.rawValue)
    bytes.append(word: validators.request)
    bytes.append(word: validators.reply)
    bytes.append(text: validators.entityTag)
    bytes.append(text: validators.lastModified)
    if let target = validators.redirectTarget { bytes.append(word: target) }
  }
}
