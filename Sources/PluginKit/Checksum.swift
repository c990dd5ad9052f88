// `Checksum` is declared in a lower module, since expressions use it too. Plugins get it from here.
@_exported import enum Hashing.Checksum
