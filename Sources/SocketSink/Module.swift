// The module SocketSink.
