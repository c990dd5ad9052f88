import Expressions

extension Setting {
  private static let variables: Set<String> = ["each", "cursor", "lastSuccess"]

  /// Reads options that are written in JSON, compiling their expressions and templates.
  package init(_ value: JSON, as shape: OptionType.Shape, folder: String, variables: Set<String> = [])
    throws(OptionError)
  {
    func nested(_ value: JSON, _ shape: OptionType.Shape) throws(OptionError) -> Setting {
      try Setting(value, as: shape, folder: folder, variables: variables)
    }
    switch (shape, value) {
    case (_, .null): self = .value(.null)
    case (.perPage(let inner), _):
      self = try Setting(value, as: inner, folder: folder, variables: ["page", "slice"])
    case (.either(let scalar, let mapping), _): self = try nested(value, value.object == nil ? scalar : mapping)
    case (.expression(let own), _):
      do { self = .expression(try Expression(value.text ?? "", variables: own.union(Self.variables))) } catch {
        throw OptionError(error.description)
      }
    case (_, .string(let text)) where text.firstRange(of: "{{") != nil:
      do { self = .template(try Template(text, variables: variables.union(Self.variables)), shape) } catch {
        throw OptionError(error.description)
      }
    case (.list(let element), _):
      self = .list(try (value.array ?? [value]).map { each throws(OptionError) in try nested(each, element) })
    case (.json, .array): self = try nested(value, .list(.json))
    case (.json, .object): self = try nested(value, .dictionary(.json))
    case (.dictionary(let member), .object(let members)):
      self = .mapping(try members.map { each throws(OptionError) in (each.key, try nested(each.value, member)) })
    case (.mapping(let declarations), .object(let members)):
      self = .mapping(
        try members.map { each throws(OptionError) in
          guard let option = declarations.first(where: { $0.name.looseName == each.key.looseName }) else {
            throw OptionError("there is no such option", option: each.key)
          }
          do throws(OptionError) {
            let known = variables.union(option.variables)
            return (option.name, try Setting(each.value, as: option.shape, folder: folder, variables: known))
          } catch {
            throw OptionError(error.message, option: option.name + (error.option.map { "." + $0 } ?? ""))
          }
        })
    default: self = .value(try shape.conform(value, folder: folder))
    }
  }
}
