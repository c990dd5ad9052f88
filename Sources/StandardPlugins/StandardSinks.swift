import ExecPlugin
import FilePlugin
import PluginKit
import SocketSink
import StdoutPlugin
import WebSink
import WebhookPlugin

/// The sinks that `scheduler` comes with. A configuration without `sinks` gets the first.
package let standardSinks = [
  SinkType(StdoutSink.self),
  SinkType(FileSink.self),
  SinkType(SocketSink.self),
  SinkType(WebhookSink.self),
  SinkType(ExecSink.self),
  SinkType(WebSink.self),
]
