import PluginKit

/// Takes in the reading options of a source that pushes, as `@OptionGroup` does, and lets their expressions read more
/// variables.
@propertyWrapper
package struct MessageOptions: Sendable, Decodable, Declaring {
  package let wrappedValue: ReadingOptions
  private var variables: Set<String> = []

  package init(variables: Set<String>) {
    wrappedValue = ReadingOptions()
    self.variables = variables
  }

  package init(from decoder: any Decoder) throws {
    wrappedValue = try ReadingOptions.decode(OptionInput(from: decoder))
    _ = try LineDocuments(ReadingSettings(wrappedValue))
  }

  package func declarations(named name: String) -> [OptionDeclaration] {
    ReadingOptions.declarations.map(addingVariables)
  }

  private func addingVariables(to option: OptionDeclaration) -> OptionDeclaration {
    var option = option
    switch option.shape {
    case .expression(let known): option.shape = .expression(variables: known.union(variables))
    case .mapping(let members): option.shape = .mapping(members.map(addingVariables))
    default: break
    }
    return option
  }
}
