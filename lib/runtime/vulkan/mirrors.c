#include "runtime/vulkan/mirrors.h"

#include "runtime/memory.h"

#include <stdlib.h>

typedef struct survey {
  vir_vk_commands *commands;
  vir_vk_mirrors mirrors;
} survey;

static void note(survey *s, vir_vk_spans *list, const void *address, size_t size) {
  if (!size || vir_find_block(&s->commands->gpu->base, address))
    return;
  vir_vk_span span = {(unsigned char *)address, .size = size};
  VIR_PUSH(&s->commands->arena, *list, span);
  VIR_PUSH(&s->commands->arena, s->mirrors.all, span);
}

static void note_launch(survey *s, const vir_launch *launch) {
  for (size_t i = 0; i < launch->kernel->params.count; i++) {
    vir_role role = launch->kernel->params.items[i].info.role;
    vir_argument argument = launch->arguments[i];
    /* A kernel need not write all of a result, so that goes in too. */
    if (role != VIR_ROLE_SCALAR)
      note(s, &s->mirrors.read, argument.data, argument.size);
    if (role >= VIR_ROLE_OUT)
      note(s, &s->mirrors.written, argument.data, argument.size);
  }
}

static uintptr_t begin_of(const vir_vk_span *span) { return (uintptr_t)span->host; }
static uintptr_t end_of(const vir_vk_span *span) { return begin_of(span) + span->size; }

static int by_beginning(const void *a, const void *b) {
  return (begin_of(a) > begin_of(b)) - (begin_of(a) < begin_of(b));
}
static int by_overlap(const void *a, const void *b) { return (begin_of(a) >= end_of(b)) - (end_of(a) <= begin_of(b)); }

static void merge_overlaps(vir_vk_spans *list) {
  if (!list->count)
    return;
  qsort(list->items, list->count, sizeof *list->items, by_beginning);
  vir_vk_span *last = list->items;
  for (const vir_vk_span *next = last + 1; next < list->items + list->count; next++) {
    if (begin_of(next) < end_of(last))
      last->size = VIR_MAX(end_of(last), end_of(next)) - begin_of(last);
    else
      *++last = *next;
  }
  list->count = (size_t)(last + 1 - list->items);
}

static vir_vk_place part_of(vir_vk_place whole, size_t offset, size_t size) {
  return (vir_vk_place){whole.buffer, whole.offset + offset, size};
}

static vir_vk_span find_part(const vir_vk_spans *all, const void *address, size_t size) {
  vir_vk_span key = {(unsigned char *)address, .size = size};
  const vir_vk_span *whole = bsearch(&key, all->items, all->count, sizeof key, by_overlap);
  size_t offset = begin_of(&key) - begin_of(whole);
  return (vir_vk_span){key.host, size, whole->mapped + offset, part_of(whole->staged, offset, size),
                       part_of(whole->local, offset, size)};
}

static void place_whole(vir_vk_commands *c, vir_vk_spans *all) {
  merge_overlaps(all);
  for (size_t i = 0; i < all->count; i++) {
    vir_vk_span *span = &all->items[i];
    vir_block staged = vir_vk_take_block(c, VIR_VK_STAGING, span->size);
    vir_block local = vir_vk_take_block(c, VIR_VK_LOCAL, span->size);
    span->mapped = staged.address;
    span->staged = vir_vk_place_in(&staged, 0, span->size);
    span->local = vir_vk_place_in(&local, 0, span->size);
  }
}

static void place_parts(vir_vk_spans *parts, const vir_vk_spans *all) {
  merge_overlaps(parts);
  for (size_t i = 0; i < parts->count; i++)
    parts->items[i] = find_part(all, parts->items[i].host, parts->items[i].size);
}

vir_vk_mirrors vir_vk_make_mirrors(vir_vk_commands *c, vir_steps steps) {
  survey s = {.commands = c};
  for (const vir_step *step = steps.items; step < steps.items + steps.count; step++) {
    if (step->kind == VIR_STEP_LAUNCH)
      note_launch(&s, &step->launch);
    if (step->kind == VIR_STEP_COPY) {
      note(&s, &s.mirrors.read, step->from, step->to.size);
      note(&s, &s.mirrors.written, step->to.data, step->to.size);
    }
  }
  place_whole(c, &s.mirrors.all);
  place_parts(&s.mirrors.read, &s.mirrors.all);
  place_parts(&s.mirrors.written, &s.mirrors.all);
  return s.mirrors;
}

vir_vk_place vir_vk_locate(const vir_gpu *gpu, const vir_vk_mirrors *mirrors, const void *address, size_t size) {
  const vir_block *block = vir_find_block(&gpu->base, address);
  if (!block)
    return find_part(&mirrors->all, address, size).local;
  return vir_vk_place_in(block, (size_t)((const unsigned char *)address - block->address), size);
}
