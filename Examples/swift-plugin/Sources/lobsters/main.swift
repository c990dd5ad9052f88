import PluginKit

PluginProgram.main(Lobsters.self)
