#include <microhttpd.h>

// Swift cannot call variadic functions, so the next two wrap them.

// Starts a server with a thread for each connection. `context` is passed to `handle` and to `connection_changed`.
static inline struct MHD_Daemon *microhttpd_start(
    int listener, void *context, MHD_AccessHandlerCallback handle, MHD_RequestCompletedCallback request_completed,
    MHD_NotifyConnectionCallback connection_changed, unsigned max_connections, unsigned idle_seconds,
    size_t stack_size) {
  return MHD_start_daemon(
      MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, handle, context,
      MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_NOTIFY_COMPLETED, request_completed, NULL,
      MHD_OPTION_NOTIFY_CONNECTION, connection_changed, context, MHD_OPTION_CONNECTION_LIMIT, max_connections,
      MHD_OPTION_CONNECTION_TIMEOUT, idle_seconds, MHD_OPTION_THREAD_STACK_SIZE, stack_size, MHD_OPTION_END);
}

static inline int microhttpd_descriptor(struct MHD_Connection *connection) {
  return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

// How Swift spells the cases of these enumerations depends on the library's version.
static const enum MHD_Result microhttpd_yes = MHD_YES, microhttpd_no = MHD_NO;
static const enum MHD_ValueKind microhttpd_headers = MHD_HEADER_KIND, microhttpd_query = MHD_GET_ARGUMENT_KIND;
static const enum MHD_ResponseMemoryMode microhttpd_copy = MHD_RESPMEM_MUST_COPY;
static const enum MHD_ConnectionNotificationCode microhttpd_opened = MHD_CONNECTION_NOTIFY_STARTED;
