// Compiled into the caller, where the short and fixed lengths that we hash need far less work.
#define XXH_INLINE_ALL
// Swift compiles headers for size, which would otherwise turn that inlining off.
#define XXH_NO_INLINE_HINTS 0
#include <xxhash.h>

// XXH_INLINE_ALL renames xxHash's functions with macros, which Swift does not see.
static inline XXH128_hash_t xxh3_128(const void *bytes, size_t count, uint64_t seed) {
  return XXH3_128bits_withSeed(bytes, count, seed);
}

// The same for 32 bytes, without the tests of the length.
static inline __attribute__((flatten)) XXH128_hash_t xxh3_128_of_32_bytes(const void *bytes, uint64_t seed) {
  return XXH3_128bits_withSeed(bytes, 32, seed);
}

static inline uint64_t xxh3_64(const void *bytes, size_t count, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes, count, seed);
}
