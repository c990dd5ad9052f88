#include <dlfcn.h>
#include <wslay/wslay.h>

// Few configurations read a WebSocket, so libwslay is not linked but loaded when it is first needed.
#define WSLAY_FUNCTIONS(F)                      \
  F(wslay_event_config_set_max_recv_msg_length) \
  F(wslay_event_config_set_no_buffering)        \
  F(wslay_event_context_client_init)            \
  F(wslay_event_context_free)                   \
  F(wslay_event_get_read_enabled)               \
  F(wslay_event_get_status_code_sent)           \
  F(wslay_event_queue_close)                    \
  F(wslay_event_queue_msg)                      \
  F(wslay_event_recv)                           \
  F(wslay_event_send)                           \
  F(wslay_event_set_error)

typedef struct {
#define WSLAY_FIELD(name) __typeof__(name) *name;
  WSLAY_FUNCTIONS(WSLAY_FIELD)
} wslay_library;

// Fills in the functions. Returns NULL, or the reason why they could not be loaded.
static inline const char *wslay_library_load(wslay_library *library) {
  void *handle = dlopen("libwslay.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!handle) return dlerror();
#define WSLAY_LOAD(name) \
  if (!(library->name = (__typeof__(name) *)dlsym(handle, #name))) return dlerror();
  WSLAY_FUNCTIONS(WSLAY_LOAD)
  return NULL;
}
