// For a library that few configurations need. It is not linked, but loaded when it is first needed, so that the others
// pay nothing for it. Its shim lists the functions in a macro, and keeps them in a struct.
#include <dlfcn.h>

// The struct's field for one function.
#define FUNCTION_FIELD(name) __typeof__(name) *name;

// Fills in the struct that `library` points to. If that fails, it returns the reason from the calling function.
#define LOAD_OR_RETURN(file, FUNCTIONS)               \
  void *handle = dlopen(file, RTLD_NOW | RTLD_LOCAL); \
  if (!handle) return dlerror();                      \
  FUNCTIONS(LOAD_FUNCTION_OR_RETURN)

#define LOAD_FUNCTION_OR_RETURN(name) \
  if (!(library->name = (__typeof__(name) *)dlsym(handle, #name))) return dlerror();
