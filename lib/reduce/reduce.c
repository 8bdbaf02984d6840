/* The search of a reduction: each kind of cut at all of its sites, then at halves of them, and so on down to each one.
 *
 * A candidate is read from its own text. So it is valid, and is what a file of it would hold. */
#include "vir/reduce.h"

#include "reduce/cuts.h"

#include <string.h>

static vir_cut *const cuts[] = {vir_cut_funcs,   vir_cut_to_zeros,  vir_cut_regions, vir_cut_to_operands,
                                vir_cut_to_ones, vir_cut_results,   vir_cut_calls,   vir_cut_operands,
                                vir_cut_params,  vir_cut_attributes};

typedef struct search {
  vir_context *context;
  vir_reduce_test test;
  void *data;
  vir_module *best;

  /* The attempt that is under way. */
  vir_module *draft;
  vir_cut *cut;
  vir_sites sites;
} search;

typedef struct text {
  vir_arena arena;
  VIR_LIST(char) bytes;
} text;

static void append(const void *bytes, size_t size, void *data) {
  text *t = data;
  t->bytes.items = vir_reserve(&t->arena, t->bytes.items, t->bytes.count, t->bytes.count + size, &t->bytes.capacity, 1);
  memcpy(t->bytes.items + t->bytes.count, bytes, size);
  t->bytes.count += size;
}

static vir_status copy_by_text(vir_module **out, const vir_module *module) {
  text t = {.arena = {.context = module->context}};
  vir_status status = vir_module_print(module, append, &t);
  if (status == VIR_OK)
    status = vir_module_read(out, module->context, t.bytes.items, t.bytes.count, NULL);
  vir_arena_free(&t.arena);
  return status;
}

static void apply_cut(void *data) {
  search *s = data;
  s->cut(s->draft, &s->sites);
}

/* Many cuts are invalid, which is nothing to report. */
static vir_status cut_quietly(search *s, vir_module **out) {
  vir_diagnostic_handler handler = s->context->handler;
  s->context->handler = NULL;
  vir_status status = copy_by_text(&s->draft, s->best);
  if (status == VIR_OK)
    status = vir_try(s->context, apply_cut, s);
  if (status == VIR_OK)
    status = copy_by_text(out, s->draft);
  vir_module_free(s->draft);
  s->draft = NULL;
  s->context->handler = handler;
  return status;
}

/* Returns NULL if the cut is invalid. */
static vir_module *cut_sites(search *s, size_t from, size_t to) {
  s->sites = (vir_sites){from, to, 0};
  vir_module *candidate = NULL;
  if (cut_quietly(s, &candidate) == VIR_ERROR_MEMORY)
    vir_fail_memory(s->context);
  return candidate;
}

static size_t count_sites(search *s) {
  vir_module_free(cut_sites(s, 0, 0));
  return s->sites.count;
}

static bool try_sites(search *s, size_t from, size_t to) {
  vir_module *candidate = cut_sites(s, from, to);
  bool is_better = candidate && s->test(candidate, s->data);
  vir_module_free(is_better ? s->best : candidate);
  if (is_better)
    s->best = candidate;
  return is_better;
}

/* From the last sites to the first, so that a value's users go before it does, and the earlier sites keep their
 * numbers. */
static bool try_runs_of(search *s, size_t length) {
  bool has_shrunk = false;
  for (size_t to = count_sites(s); to > 0;) {
    size_t from = to - VIR_MIN(length, to);
    has_shrunk |= try_sites(s, from, to);
    to = from;
  }
  return has_shrunk;
}

static bool try_cut(search *s, vir_cut *cut) {
  s->cut = cut;
  bool has_shrunk = false;
  for (size_t length = count_sites(s); length > 0; length = VIR_MIN(length / 2, count_sites(s)))
    has_shrunk |= try_runs_of(s, length);
  return has_shrunk;
}

static void shrink(void *data) {
  for (bool has_shrunk = true; has_shrunk;) {
    has_shrunk = false;
    for (size_t i = 0; i < VIR_COUNT(cuts); i++)
      has_shrunk |= try_cut(data, cuts[i]);
  }
}

vir_status vir_module_reduce(vir_module **out, const vir_module *module, vir_reduce_test test, void *data) {
  VIR_NEED_OUT(VIR_CONTEXT_OF(module), out);
  VIR_NEED(NULL, module);
  VIR_NEED(module->context, test);
  search s = {.context = module->context, .test = test, .data = data};
  vir_status status = copy_by_text(&s.best, module);
  if (status == VIR_OK)
    status = vir_try(s.context, shrink, &s);
  if (status == VIR_OK)
    *out = s.best;
  else
    vir_module_free(s.best);
  return status;
}
