// Compiled into the caller, where the short and fixed lengths that we hash need far less work.
#define XXH_INLINE_ALL
#include <xxhash.h>

// XXH_INLINE_ALL renames xxHash's functions with macros, which Swift does not see.
static inline XXH128_hash_t xxh3_128(const void *bytes, size_t count, uint64_t seed) {
  return XXH3_128bits_withSeed(bytes, count, seed);
}
