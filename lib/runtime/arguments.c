#include "runtime/arguments.h"

#include <inttypes.h>
#include <stdlib.h>

/* One argument, and the place of its errors. */
typedef struct subject {
  const vir_func *func;
  const vir_param_info *param;
  vir_argument argument;
  vir_loc loc;
} subject;

#define REFUSE(s, format, ...)                                                                                         \
  VIR_REFUSE((s)->func, s, "argument '%s' of '%s' " format, (s)->param->name, (s)->func->name, __VA_ARGS__)

static void check_scalar(const subject *s) {
  const vir_type *type = s->param->type;
  if (s->argument.size != vir_size_of(type, 1))
    REFUSE(s, "has %zu bytes, but %s takes %" PRIu64, s->argument.size, type->name, vir_size_of(type, 1));
  const unsigned char *first = s->argument.data;
  if (type == &vir_bool && *first > 1)
    REFUSE(s, "is %u, but a bool must be 0 or 1", *first);
}

static void check_buffer(const subject *s) {
  const vir_type *element = s->param->type;
  size_t size = s->argument.size;
  if (size > VIR_MAX_BUFFER_SIZE)
    REFUSE(s, "has %zu bytes; the limit is %zu", size, VIR_MAX_BUFFER_SIZE);

  if (element->bits && size > vir_size_of(element, VIR_MAX_ARRAY_LENGTH))
    REFUSE(s, "has more than %u elements, the limit for a buffer", VIR_MAX_ARRAY_LENGTH);

  uint64_t declared = vir_size_of(element, s->param->count);
  bool is_exact = s->param->role == VIR_ROLE_OUT && s->param->count;
  if (is_exact ? size != declared : size < declared)
    REFUSE(s, "has %zu bytes, but %s[%u] needs %s %" PRIu64, size, element->name, s->param->count,
           is_exact ? "exactly" : "at least", declared);

  uint64_t alignment = element->kind == VIR_TYPE_OPAQUE ? 1 : vir_size_of(vir_lane_type(element), 1);
  if (size && (uintptr_t)s->argument.data % alignment)
    REFUSE(s, "must be aligned to %" PRIu64 " bytes, as it holds %s", alignment, element->name);
}

void vir_check_arguments(const vir_func *func, const vir_argument *arguments, const vir_value *launch) {
  for (size_t i = 0; i < func->params.count; i++) {
    const vir_param *param = &func->params.items[i];
    subject s = {func, &param->info, arguments[i], launch ? launch->loc : param->loc};
    if (!s.argument.data && s.argument.size)
      REFUSE(&s, "is NULL, but is said to have %zu bytes", s.argument.size);
    (param->info.role == VIR_ROLE_SCALAR ? check_scalar : check_buffer)(&s);
  }
}

static int by_beginning(const void *a, const void *b) {
  uintptr_t x = ((const vir_extent *)a)->begin;
  uintptr_t y = ((const vir_extent *)b)->begin;
  return (x > y) - (x < y);
}

static bool is_written(const vir_extent *extent) { return extent->param->info.role >= VIR_ROLE_OUT; }

void vir_check_overlap(const vir_func *func, const vir_argument *arguments, vir_extent *extents) {
  size_t count = 0;
  for (size_t i = 0; i < func->params.count; i++) {
    uintptr_t begin = (uintptr_t)arguments[i].data;
    if (arguments[i].size)
      extents[count++] = (vir_extent){begin, begin + arguments[i].size, &func->params.items[i]};
  }
  qsort(extents, count, sizeof *extents, by_beginning);

  /* A written extent that overlaps none before it ends after them all, so one comparison finds either kind of clash. */
  const vir_extent *furthest = extents;
  for (size_t i = 1; i < count; i++) {
    const vir_extent *next = &extents[i];
    if (next->begin < furthest->end && (is_written(next) || is_written(furthest)))
      VIR_REFUSE(func, next->param, "arguments '%s' and '%s' of '%s' overlap, and one of them is written",
                 furthest->param->info.name, next->param->info.name, func->name);
    if (next->end > furthest->end)
      furthest = next;
  }
}
