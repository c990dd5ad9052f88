/// A kind of sink whose option `inputs` is a mapping from the names of inputs. `check` refuses an unknown name there.
package protocol InputNamingSink: SinkDeclaration {
  static func inputNames(in sink: ConfiguredSink) -> [String]
}
