import AtomPlugin
import ChatPlugin
import EmailPlugin
import ExecPlugin
import FilePlugin
import MQTTPlugin
import PluginKit
import SQLPlugin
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
  SinkType(SQLSink.self),
  SinkType(ChatSink<Slack>.self),
  SinkType(ChatSink<Discord>.self),
  SinkType(ChatSink<Telegram>.self),
  SinkType(ChatSink<Ntfy>.self),
  SinkType(AtomSink.self),
  SinkType(EmailSink.self),
  SinkType(MQTTSink.self),
]
