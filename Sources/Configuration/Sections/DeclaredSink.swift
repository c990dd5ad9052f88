import Expressions
import Hashing
import Platform
import PluginKit
import Programs

extension SinkType {
  /// The keys that every entry of `sinks` has beside its options.
  private static let reservedNames = ["type", "from", "retry", "was", "paused"]

  /// The kind of sink that a `plugin.yaml` builds on this one.
  func declared(as name: String, in file: Section) -> SinkType {
    let checker = file.checker
    for member in file.entries(PluginFileKey.options) where Self.reservedNames.contains(member.key.looseName) {
      checker.report(
        "every sink has the key \(member.key.quoted), so no option can have that name", at: member.position)
    }
    let declared = DeclaredOptions(in: file)
    let with = file.with(keys: options.map(Key.init), of: self.name)
    // An unset variable is a mistake only in a sink of this kind, and in a default only if that sink takes it.
    let settings = checker.forgivingUnset {
      with.settings(Reading(variables: ["options"], declaredOptions: declared.all.map(\.name)))
    }
    let defaults = declared.all.map { option -> (name: String, value: Result<JSON, OptionError>) in
      let (value, unset) = checker.forgivingUnset { declared.fallback(of: option) }
      return (option.name, unset.isEmpty ? .success(value) : .failure(OptionError("\(name): \(unset.summary)")))
    }
    let fault = settings.unset.isEmpty ? nil : OptionError("\(name): \(settings.unset.summary)")
    let fingerprint = Digest(of: file.position.file.folder).followed(by: file.digest())
    return derived(
      name: name, summary: file.text(PluginFileKey.summary) ?? "", options: declared.all, fingerprint: fingerprint
    ) { [all = declared.all, with = settings.result, folder = file.position.file.folder] input throws(OptionError) in
      if let fault { throw fault }
      let given = try input.json()
      var values = JSONObject()
      for (name, fallback) in defaults { values[name] = given[name].isNull ? try fallback.get() : given[name] }
      var scope = input.scope
      scope.variables["options"] = all.withDurationsInSeconds(.object(values))
      return OptionInput(with, scope: scope, folder: folder)
    }
  }
}
