import Formats
import Platform
import PluginKit

extension Checker {
  /// Reads a `forEach`, which is a list, or names a file or a parent. With a parent it has no values of its own.
  func readForEach(_ node: YAMLNode) -> (values: [FeedDefinition.Each]?, parent: YAMLNode?) {
    guard node.members != nil else { return (values(inList: node), nil) }
    let section = Section(node, keys: FeedKey.forEach.keys, self)
    switch (section[FeedKey.file], section[FeedKey.from]) {
    case (nil, let parent?):
      return ([], parent)
    case (let file?, nil):
      return (section.text(FeedKey.file).flatMap { values(inFile: $0, namedAt: file.position) }, nil)
    case (nil, nil):
      section.reportMissing("'file' or 'from'", for: "a forEach that is no list")
    case (_?, let parent?):
      report("give 'file' or 'from', not both", at: parent.position)
    }
    return (nil, nil)
  }

  private func values(inList node: YAMLNode) -> [FeedDefinition.Each]? {
    var seen: [ByteKey: (value: JSON, position: Position)] = [:]
    let faultsBefore = faults
    let values = node.asList.compactMap { element -> FeedDefinition.Each? in
      if element.isNull { report(element, isNot: "a value") }
      guard let value = self.value(element, as: .json, Reading(keepsSpelling: true)) else { return nil }
      let each = FeedDefinition.Each(value)
      guard let first = seen.updateValue((value, element.position), forKey: ByteKey(each.key)) else { return each }
      if first.value != value {
        let place = first.position.place(seenFrom: element.position)
        report(
          "another value, \(place), is also known as \(each.key.quoted); give each its own id", at: element.position)
      }
      return nil
    }
    return faults == faultsBefore ? values : nil
  }

  private func values(inFile path: String, namedAt position: Position?) -> [FeedDefinition.Each]? {
    watch(path)
    do {
      let list = try ListFile(Files.read(path, limit: SourceFile.sizeLimit), name: path)
      list.values.forEach(keepSecrets(ofURLsIn:))
      notices += list.warnings.map { "\(path): \($0)" }
      if list.values.isEmpty { notices.append("\(path) holds no values") }
      var seen: [ByteKey: JSON] = [:]
      return try list.values.map(FeedDefinition.Each.init).filter { each in
        guard let first = seen.updateValue(each.value, forKey: ByteKey(each.key)) else { return true }
        guard first != each.value else { return false }
        throw FormatError("two values are known as \(each.key.quoted); give each its own id")
      }
    } catch {
      report(error is SystemError ? "\(error)" : "\(path): \(error)", at: position)
      return nil
    }
  }
}
