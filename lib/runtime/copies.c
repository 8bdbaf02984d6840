#include "runtime/copies.h"

#include "abi/arguments.h"
#include "abi/words.h"

#include <string.h>

void vir_set_word_needs(vir_module *module) {
  VIR_EACH_FUNC(func, module) {
    const vir_word_need *needs = vir_find_word_needs(func);
    for (size_t i = 0; i < func->params.count; i++)
      func->params.items[i].words = needs[i];
  }
}

static bool needs_copy(const vir_launch *launch, size_t index) {
  vir_argument argument = launch->arguments[index];
  vir_word_need need = launch->kernel->params.items[index].words;
  return vir_needs_copy(argument.data, argument.size, need.alignment, need.is_padded);
}

static void launch_on_copies(vir_device *device, void *code, const vir_launch *launch) {
  vir_arena *scratch = &launch->source->context->scratch;
  vir_arena mark = *scratch;
  size_t count = launch->kernel->params.count;
  vir_argument *copies = VIR_NEW(scratch, vir_argument, count);
  for (size_t i = 0; i < count; i++) {
    vir_argument *copy = &copies[i];
    *copy = launch->arguments[i];
    if (needs_copy(launch, i))
      copy->data = memcpy(vir_allocate(scratch, vir_padded_size(copy->size), 1), copy->data, copy->size);
  }
  vir_launch copied = *launch;
  copied.arguments = copies;
  device->launch(device, code, &copied);
  for (size_t i = 0; i < count; i++)
    if (needs_copy(launch, i) && launch->kernel->params.items[i].info.role != VIR_ROLE_IN)
      memcpy(launch->arguments[i].data, copies[i].data, copies[i].size);
  vir_arena_rewind(scratch, mark);
}

void vir_launch_on_whole_words(vir_device *device, void *code, const vir_launch *launch) {
  bool copies = false;
  for (size_t i = 0; i < launch->kernel->params.count; i++)
    copies |= needs_copy(launch, i);
  (copies ? launch_on_copies : device->launch)(device, code, launch);
}
