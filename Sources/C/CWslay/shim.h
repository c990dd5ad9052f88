#include <wslay/wslay.h>

#include "../late_loading.h"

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
  WSLAY_FUNCTIONS(FUNCTION_FIELD)
} wslay_library;

// Fills in the functions. Returns NULL, or the reason why they could not be loaded.
static inline const char *wslay_library_load(wslay_library *library) {
  LOAD_OR_RETURN("libwslay.so.1", WSLAY_FUNCTIONS)
  return NULL;
}
