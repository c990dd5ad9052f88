#include <archive.h>
#include <archive_entry.h>
#include <locale.h>

#include "../late_loading.h"

#define ARCHIVE_FUNCTIONS(F)                  \
  F(archive_entry_filetype)                   \
  F(archive_entry_pathname)                   \
  F(archive_error_string)                     \
  F(archive_read_append_filter)               \
  F(archive_read_data)                        \
  F(archive_read_free)                        \
  F(archive_read_new)                         \
  F(archive_read_next_header)                 \
  F(archive_read_open_memory)                 \
  F(archive_read_support_format_empty)        \
  F(archive_read_support_format_raw)          \
  F(archive_read_support_format_tar)          \
  F(archive_read_support_format_zip_seekable)

typedef struct {
  ARCHIVE_FUNCTIONS(FUNCTION_FIELD)
  // libarchive converts file names to the thread's character set, which is ASCII unless this locale is in use.
  locale_t utf8_locale;
} archive_library;

// Fills in the functions. Returns NULL, or the reason why they could not be loaded.
static inline const char *archive_library_load(archive_library *library) {
  LOAD_OR_RETURN("libarchive.so.13", ARCHIVE_FUNCTIONS)
  library->utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
  return NULL;
}

// Like archive_read_next_header, but gives the name in UTF-8 and says whether the entry is a regular file.
static inline int archive_library_next(const archive_library *library, struct archive *archive, const char **name,
                                       int *is_file) {
  locale_t previous = uselocale(library->utf8_locale);
  struct archive_entry *entry;
  int status = library->archive_read_next_header(archive, &entry);
  if (status == ARCHIVE_OK || status == ARCHIVE_WARN) {
    *name = library->archive_entry_pathname(entry);
    *is_file = library->archive_entry_filetype(entry) == AE_IFREG;
  }
  uselocale(previous);
  return status;
}
