#include <mosquitto.h>

#include "../late_loading.h"

#define MOSQUITTO_FUNCTIONS(F)        \
  F(mosquitto_connack_string)         \
  F(mosquitto_connect)                \
  F(mosquitto_connect_callback_set)   \
  F(mosquitto_destroy)                \
  F(mosquitto_disconnect)             \
  F(mosquitto_int_option)             \
  F(mosquitto_lib_init)               \
  F(mosquitto_log_callback_set)       \
  F(mosquitto_loop_misc)              \
  F(mosquitto_loop_read)              \
  F(mosquitto_loop_write)             \
  F(mosquitto_message_callback_set)   \
  F(mosquitto_new)                    \
  F(mosquitto_publish)                \
  F(mosquitto_publish_callback_set)   \
  F(mosquitto_socket)                 \
  F(mosquitto_strerror)               \
  F(mosquitto_subscribe)              \
  F(mosquitto_subscribe_callback_set) \
  F(mosquitto_threaded_set)           \
  F(mosquitto_tls_set)                \
  F(mosquitto_unsubscribe)            \
  F(mosquitto_username_pw_set)        \
  F(mosquitto_want_write)

typedef struct {
  MOSQUITTO_FUNCTIONS(FUNCTION_FIELD)
} mosquitto_library;

// Fills in the functions. Returns NULL, or the reason why they could not be loaded.
static inline const char *mosquitto_library_load(mosquitto_library *library) {
  LOAD_OR_RETURN("libmosquitto.so.1", MOSQUITTO_FUNCTIONS)
  library->mosquitto_lib_init();
  return NULL;
}
