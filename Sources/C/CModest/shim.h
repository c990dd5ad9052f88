#include <myhtml/myhtml.h>
#include <setjmp.h>
#include <time.h>

#include "../late_loading.h"

#define MODEST_FUNCTIONS(F) \
  F(myhtml_create)          \
  F(myhtml_destroy)         \
  F(myhtml_init)            \
  F(myhtml_parse)           \
  F(myhtml_tag_name_by_id)  \
  F(myhtml_tree_create)     \
  F(myhtml_tree_destroy)    \
  F(myhtml_tree_init)

typedef struct {
  MODEST_FUNCTIONS(FUNCTION_FIELD)
} modest_library;

// Fills in the functions. Returns NULL, or the reason why they could not be loaded.
static inline const char *modest_library_load(modest_library *library) {
  // Debian's build uses libm without linking it, and finds it because every Swift program does link it.
  LOAD_OR_RETURN("libmodest.so.0", MODEST_FUNCTIONS)
  return NULL;
}

// Modest has no limits, and some markup takes it quadratic time or memory. Nor can a parse be stopped. So the callbacks
// below measure it, and leave it with longjmp. That leaks nothing, since all its memory is in pools that the tree owns.

typedef enum {
  MODEST_PARSED,
  MODEST_TOO_DEEP,
  MODEST_TOO_MANY_PARTS,
  MODEST_TOO_MANY_ATTRIBUTES,
  MODEST_TOO_TANGLED,
  MODEST_FAILED
} modest_outcome;

// The tag of a text node. Under its own tag, Modest would join it with each next text by copying both.
static const myhtml_tag_id_t MODEST_TEXT = MyHTML_TAG__END_OF_FILE;

typedef struct {
  size_t depth;
  // Tags, texts and attributes, and the copies of them that mending misnested tags makes.
  size_t parts;
  size_t attributes_of_tag;
  size_t text_bytes;
  double processor_seconds;
} modest_limits;

typedef struct {
  modest_limits limits;
  myhtml_tokenizer_state_f read_attribute_name;
  const myhtml_token_node_t *token;
  size_t parts, attributes_of_tag, text_bytes, text_chunks;
  // The number of parts when the clock was last read.
  size_t timed_parts;
  double deadline;
  jmp_buf exit;
} modest_meter;

static inline double modest_processor_time(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

static inline void modest_count_part(modest_meter *meter) {
  if (++meter->parts > meter->limits.parts) _longjmp(meter->exit, MODEST_TOO_MANY_PARTS);
}

// Adds the blocks of text that were allocated since the last call.
static inline void modest_count_text(modest_meter *meter, const mchar_async_t *pool) {
  size_t chunks = (pool->chunks_pos_length - 1) * pool->chunks_size + pool->chunks_length;
  for (; meter->text_chunks < chunks; meter->text_chunks++) {
    size_t row = meter->text_chunks / pool->chunks_size;
    meter->text_bytes += pool->chunks[row][meter->text_chunks % pool->chunks_size].size;
  }
  if (meter->text_bytes > meter->limits.text_bytes) _longjmp(meter->exit, MODEST_TOO_TANGLED);
}

static inline void *modest_meter_token(myhtml_tree_t *tree, myhtml_token_node_t *token, void *context) {
  modest_meter *meter = context;
  meter->token = token;
  if (tree->open_elements->length > meter->limits.depth) _longjmp(meter->exit, MODEST_TOO_DEEP);
  modest_count_part(meter);
  modest_count_text(meter, tree->mchar);
  meter->attributes_of_tag = 0;
  // Reading this clock takes a system call, so it is done only after many small tokens, or for a large one.
  if (meter->parts - meter->timed_parts < 512 && token->element_length < 4096) return context;
  meter->timed_parts = meter->parts;
  if (modest_processor_time() > meter->deadline) _longjmp(meter->exit, MODEST_TOO_TANGLED);
  return context;
}

static inline void modest_meter_node(myhtml_tree_t *tree, myhtml_tree_node_t *node, void *context) {
  modest_meter *meter = context;
  if (node->tag_id == MyHTML_TAG__TEXT) node->tag_id = MODEST_TEXT;
  if (node->token == meter->token) return;
  modest_count_part(meter);
  for (myhtml_token_attr_t *each = node->token ? node->token->attr_first : NULL; each; each = each->next) {
    modest_count_part(meter);
  }
}

// One tag can have millions of attributes before it is a token, so they are counted in the tokenizer.
static inline size_t modest_meter_attribute(myhtml_tree_t *tree, myhtml_token_node_t *token, const char *html,
                                            size_t offset, size_t size) {
  modest_meter *meter = tree->callback_after_token_ctx;
  if (++meter->attributes_of_tag > meter->limits.attributes_of_tag) _longjmp(meter->exit, MODEST_TOO_MANY_ATTRIBUTES);
  modest_count_part(meter);
  return meter->read_attribute_name(tree, token, html, offset, size);
}

// Parses UTF-8 without NUL bytes, which cost Modest quadratic memory within one token, into the tree.
// Unless the outcome is MODEST_PARSED, the tree is fit only to be destroyed.
static inline modest_outcome modest_parse(const modest_library *library, myhtml_tree_t *tree, const void *html,
                                          size_t size, modest_limits limits) {
  myhtml_tokenizer_state_f *attribute_state = &tree->myhtml->parse_state_func[MyHTML_TOKENIZER_STATE_ATTRIBUTE_NAME];
  modest_meter meter = {.limits = limits, .read_attribute_name = *attribute_state};
  meter.deadline = modest_processor_time() + limits.processor_seconds;
  tree->callback_after_token = modest_meter_token;
  tree->callback_after_token_ctx = &meter;
  tree->callback_tree_node_insert = modest_meter_node;
  tree->callback_tree_node_insert_ctx = &meter;
  *attribute_state = modest_meter_attribute;
  switch (_setjmp(meter.exit)) {
    case 0: break;
    case MODEST_TOO_DEEP: return MODEST_TOO_DEEP;
    case MODEST_TOO_MANY_PARTS: return MODEST_TOO_MANY_PARTS;
    case MODEST_TOO_MANY_ATTRIBUTES: return MODEST_TOO_MANY_ATTRIBUTES;
    default: return MODEST_TOO_TANGLED;
  }
  mystatus_t status = library->myhtml_parse(tree, MyENCODING_UTF_8, html, size);
  *attribute_state = meter.read_attribute_name;
  return status == MyHTML_STATUS_OK ? MODEST_PARSED : MODEST_FAILED;
}
