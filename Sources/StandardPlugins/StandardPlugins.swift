import ExecPlugin
import FilePlugin
import HTMLPlugin
import HTTPPlugin
import HackerNewsPlugin
import ImagePlugin
import MQTTPlugin
import MarvelPlugin
import NewsAPIPlugin
import OpenWeatherMapPlugin
import PixabayPlugin
import PluginKit
import RSSPlugin
import SSEPlugin
import SingerPlugin
import StdinPlugin
import TMDbPlugin
import TimerPlugin
import ValuesPlugin
import WebSocketPlugin
import WebhookPlugin

/// The plugins that `scheduler` comes with.
public let standardPlugins: [any SourcePlugin.Type] = [
  Exec.self,
  FileSource.self,
  HackerNews.self,
  HTMLSource.self,
  HTTP.self,
  Image.self,
  Marvel.self,
  MQTTSource.self,
  NewsAPI.self,
  OpenWeatherMap.self,
  Pixabay.self,
  RSS.self,
  Singer.self,
  SSE.self,
  Stdin.self,
  Timer.self,
  TMDb.self,
  Values.self,
  WebhookSource.self,
  WebSocket.self,
]

extension [any SourcePlugin.Type] {
  /// Without the standard plugins whose names a user's own plugin has. So a later release can add any name.
  package var preferringOwnPlugins: [any SourcePlugin.Type] {
    let standard = Set(standardPlugins.map { ObjectIdentifier($0) })
    let ownNames = Set(filter { !standard.contains(ObjectIdentifier($0)) }.map { $0.name.looseName })
    return filter { !standard.contains(ObjectIdentifier($0)) || !ownNames.contains($0.name.looseName) }
  }
}
