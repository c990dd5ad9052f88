#define ZLIB_CONST
#include <zlib.h>

// Swift does not see this macro. The 16 asks for gzip's header and checksum around the data.
static inline int zlib_begin_gzip(z_stream *stream) { return inflateInit2(stream, 16 + MAX_WBITS); }
