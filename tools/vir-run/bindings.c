#include "vir-run/bindings.h"

#include "common/npy.h"
#include "vir/literal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, PAGE = 4096, LARGE_BUFFER = 16 * PAGE };

static const char *const option_names[] = {[ASSIGN_IN] = "--in",
                                           [ASSIGN_VALUES] = "--values",
                                           [ASSIGN_SIZE] = "--size",
                                           [ASSIGN_ARG] = "--arg",
                                           [ASSIGN_OUT] = "--out"};

const vir_type *scalar_of(vir_context *context, const vir_type *type) {
  vir_type_kind kind = vir_type_get_kind(type);
  if (kind == VIR_TYPE_OPAQUE || kind == VIR_TYPE_FORMAT || kind == VIR_TYPE_REPACKED)
    return tool_type(context, "u8");
  return vir_type_get_element(type) ? vir_type_get_element(type) : type;
}

/* Finding parameters by name */

static const char *name_at(const void *entry) { return (*(binding *const *)entry)->param->name; }
static int compare_bindings(const void *a, const void *b) { return strcmp(name_at(a), name_at(b)); }
static int compare_name(const void *name, const void *entry) { return strcmp(name, name_at(entry)); }

static _Noreturn void fail_unknown(const bindings *all, assignment given) {
  enum { MOST_LISTED = 16 };
  const char *option = option_names[given.kind];
  if (!strchr(given.text, '='))
    tool_fail(EXIT_USAGE, "%s takes NAME=..., but '%s' has no '='", option, given.text);
  bytes names = {0};
  for (size_t i = 0; i < all->count && i <= MOST_LISTED; i++) {
    const char *name = i < MOST_LISTED ? all->items[i].param->name : "...";
    bytes_append(", ", i ? 2 : 0, &names);
    bytes_append(name, strlen(name), &names);
  }
  tool_fail(EXIT_USAGE, "%s names '%.*s', but there is no such parameter\nnote: the parameters are: %s", option,
            (int)strcspn(given.text, "="), given.text, all->count ? names.data : "none");
}

/* Takes "NAME=" off the assignment's text. A name may itself hold '='. */
static binding *take_name(const bindings *all, binding **by_name, assignment *given) {
  for (const char *end = strchr(given->text, '='); end; end = strchr(end + 1, '=')) {
    char *name = tool_allocated(strndup(given->text, (size_t)(end - given->text)));
    binding **found = (binding **)bsearch(name, (void *)by_name, all->count, sizeof *by_name, compare_name);
    free(name);
    if (found) {
      given->text = end + 1;
      return *found;
    }
  }
  fail_unknown(all, *given);
}

/* Matching options to roles */

static const struct {
  const char *description;
  unsigned options;
  const char *advice;
} roles[] = {
    [VIR_ROLE_SCALAR] = {"a scalar", 1 << ASSIGN_ARG, "give it with --arg NAME=VALUE"},
    [VIR_ROLE_IN] = {"an 'in' buffer", 1 << ASSIGN_IN | 1 << ASSIGN_VALUES | 1 << ASSIGN_SIZE,
                     "give it with --in NAME=FILE or --values NAME=1,2,3, or as zeros with --size NAME=COUNT"},
    [VIR_ROLE_OUT] = {"an 'out' buffer", 1 << ASSIGN_SIZE | 1 << ASSIGN_OUT,
                      "it starts as zeros; --size NAME=COUNT gives its length, and --out NAME=FILE saves it"},
    [VIR_ROLE_INOUT] = {"an 'inout' buffer", 1 << ASSIGN_IN | 1 << ASSIGN_VALUES | 1 << ASSIGN_SIZE | 1 << ASSIGN_OUT,
                        "give it with --in NAME=FILE or --values NAME=1,2,3, or as zeros with --size NAME=COUNT"},
};

static void assign(binding *b, assignment given) {
  const char *option = option_names[given.kind];
  vir_role role = b->param->role;
  if (!(roles[role].options & 1U << given.kind))
    tool_fail(EXIT_USAGE, "%s does not suit '%s', which is %s\nnote: %s", option, b->param->name,
              roles[role].description, roles[role].advice);
  bool is_output = given.kind == ASSIGN_OUT;
  if (is_output ? b->output : b->source.text)
    tool_fail(EXIT_USAGE, "'%s' is given twice, by %s and by %s", b->param->name,
              is_output ? option : option_names[b->source.kind], option);
  if (is_output)
    b->output = given.text;
  else
    b->source = given;
}

static void assign_all(const bindings *all, const assignment *assignments, size_t count) {
  binding **by_name = (binding **)tool_allocated(calloc(all->count + 1, sizeof *by_name));
  for (size_t i = 0; i < all->count; i++)
    by_name[i] = &all->items[i];
  qsort((void *)by_name, all->count, sizeof *by_name, compare_bindings);
  for (size_t i = 0; i < count; i++) {
    assignment given = assignments[i];
    binding *b = take_name(all, by_name, &given);
    assign(b, given);
  }
  free((void *)by_name);
}

static void check_given(const binding *b) {
  const vir_param_info *param = b->param;
  bool is_out = param->role == VIR_ROLE_OUT;
  if (!b->source.text && !b->is_optional && !(is_out && (param->count || param->has_range)))
    tool_fail(EXIT_USAGE, "'%s', %s of type %s, %s\nnote: %s", param->name, roles[param->role].description,
              vir_type_get_name(param->type), is_out ? "has no length" : "is missing", roles[param->role].advice);
}

/* Loading */

static bytes load_file(vir_context *context, const binding *b) {
  const char *path = b->source.text;
  if (!is_npy_path(path))
    return read_file(path, VIR_MAX_BUFFER_SIZE);
  npy_file file = npy_read(path);
  npy_check_type(&file, b->param->name, scalar_of(context, b->param->type));
  if (b->row_length && file.array.rank > 1 && file.array.row_length != b->row_length)
    tool_fail(EXIT_REFUSED, "'%s' has %zu columns, but '%s' has %u", path, file.array.row_length, b->param->name,
              b->row_length);
  return file.data;
}

/* Appends the `index`th number of a list. Those of under 8 bits follow one another with no gaps, from bit 0. */
static void append_number(vir_context *context, const vir_type *scalar, const char *text, size_t index, bytes *to) {
  uint64_t bits = 0;
  tool_check(vir_literal_parse(&bits, context, scalar, text));
  uint64_t width = vir_type_get_bits(scalar);
  uint64_t used = index * width % 8;
  if (used)
    bits = bits << used | (unsigned char)to->data[--to->size];
  bytes_append(&bits, (used + width + 7) / 8, to);
}

static bytes load_list(vir_context *context, const binding *b) {
  const vir_type *scalar = scalar_of(context, b->param->type);
  char *list = tool_allocated(strdup(b->source.text));
  bytes data = {0};
  char *rest = *list ? list : NULL;
  for (size_t index = 0; rest; index++) {
    const char *item = strsep(&rest, ",");
    append_number(context, scalar, item + strspn(item, " "), index, &data);
  }
  free(list);
  return data;
}

static size_t size_of_zeros(const binding *b) {
  uint64_t count = b->source.text ? tool_number("--size", b->source.text, 0, UINT32_MAX) : b->param->count;
  uint64_t size = vir_type_get_buffer_size(b->param->type, (uint32_t)count);
  if (size > VIR_MAX_BUFFER_SIZE)
    tool_fail(EXIT_REFUSED, "%" PRIu64 " elements of '%s' pass the limit of %zu bytes", count, b->param->name,
              VIR_MAX_BUFFER_SIZE);
  return size;
}

static void fill(const binding *b, vir_argument argument) {
  if (b->initial.size)
    memcpy(argument.data, b->initial.data, argument.size);
  else
    memset(argument.data, 0, argument.size);
}

static vir_argument load(vir_context *context, binding *b) {
  bool is_zeros = !b->source.text || b->source.kind == ASSIGN_SIZE;
  if (b->param->role == VIR_ROLE_SCALAR)
    append_number(context, b->param->type, b->source.text, 0, &b->initial);
  else if (!is_zeros)
    b->initial = b->source.kind == ASSIGN_IN ? load_file(context, b) : load_list(context, b);

  vir_argument argument = {.size = is_zeros ? size_of_zeros(b) : b->initial.size};
  size_t alignment = argument.size < LARGE_BUFFER ? CACHE_LINE : PAGE;
  /* A size that is not rounded up lets a sanitizer see the first byte past the end. */
  if (posix_memalign(&argument.data, alignment, argument.size ? argument.size : 1) != 0)
    tool_fail(EXIT_REFUSED, "there is no memory for the %zu bytes of '%s'", argument.size, b->param->name);
  /* A kernel that strides through a matrix would otherwise miss the TLB at each step. */
  if (alignment == PAGE)
    madvise(argument.data, argument.size, MADV_HUGEPAGE);
  fill(b, argument);
  if (!is_result(b->param)) {
    free(b->initial.data);
    b->initial = (bytes){0};
  }
  return argument;
}

bindings new_bindings(vir_context *context, const vir_func *entry, const vir_param_info *extra, size_t extra_count) {
  bindings all = {.context = context, .count = extra_count + vir_func_get_param_count(entry)};
  all.items = tool_allocated(calloc(all.count + 1, sizeof *all.items));
  all.arguments = tool_allocated(calloc(all.count + 1, sizeof *all.arguments));
  for (size_t i = 0; i < all.count; i++)
    all.items[i].param = i < extra_count ? &extra[i] : vir_func_get_param(entry, i - extra_count);
  return all;
}

void bind_arguments(const bindings *all, const assignment *assignments, size_t count) {
  assign_all(all, assignments, count);
  for (size_t i = 0; i < all->count; i++)
    check_given(&all->items[i]);
  for (size_t i = 0; i < all->count; i++)
    all->arguments[i] = load(all->context, &all->items[i]);
}

void restore_results(const bindings *all) {
  for (size_t i = 0; i < all->count; i++)
    if (is_result(all->items[i].param))
      fill(&all->items[i], all->arguments[i]);
}

void free_bindings(bindings *all) {
  for (size_t i = 0; i < all->count; i++) {
    free(all->items[i].initial.data);
    free(all->arguments[i].data);
  }
  free(all->items);
  free(all->arguments);
}
