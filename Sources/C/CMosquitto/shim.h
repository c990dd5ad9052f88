#include <dlfcn.h>
#include <mosquitto.h>

// Few configurations speak MQTT, so libmosquitto is not linked but loaded when it is first needed.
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
#define MOSQUITTO_FIELD(name) __typeof__(name) *name;
  MOSQUITTO_FUNCTIONS(MOSQUITTO_FIELD)
} mosquitto_library;

// Fills in the functions. Returns NULL, or the reason why they could not be loaded.
static inline const char *mosquitto_library_load(mosquitto_library *library) {
  void *handle = dlopen("libmosquitto.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!handle) return dlerror();
#define MOSQUITTO_LOAD(name) \
  if (!(library->name = (__typeof__(name) *)dlsym(handle, #name))) return dlerror();
  MOSQUITTO_FUNCTIONS(MOSQUITTO_LOAD)
  library->mosquitto_lib_init();
  return NULL;
}
