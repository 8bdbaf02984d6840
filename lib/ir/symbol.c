#include "ir/symbol.h"

#include "support/utf8.h"

#include <string.h>

#define KERNEL_PREFIX "vir_kernel_"

/* Names are the user's text. Any byte but a letter, a digit or '_' becomes $HH, so that each assembler takes them and
 * no two meet. The prefix keeps them from libc's and LLVM's own. */
static const char *symbol(const vir_func *func, const char *prefix) {
  static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  static const char digits[] = "0123456789abcdef";
  vir_arena *scratch = &func->module->context->scratch;
  char *escaped = VIR_NEW(scratch, char, strlen(func->name) * 3 + 1);
  char *end = escaped;
  for (const char *at = func->name; *at; at++) {
    if (strchr(plain, *at)) {
      *end++ = *at;
    } else {
      *end++ = '$';
      *end++ = digits[(unsigned char)*at >> 4];
      *end++ = digits[*at & 15];
    }
  }
  return vir_format(scratch, "%s%s", prefix, escaped);
}

const char *vir_task_symbol(const vir_func *task) { return symbol(task, "vir_task_"); }
const char *vir_kernel_symbol(const vir_func *kernel) { return symbol(kernel, KERNEL_PREFIX); }
const char *vir_scratch_symbol(const vir_func *task) { return symbol(task, "vir_scratch_"); }

const char *vir_entry_point(const vir_func *kernel) {
  size_t length = strlen(kernel->name);
  bool is_utf8 = vir_utf8_valid_prefix((const uint8_t *)kernel->name, length) == length;
  bool is_like_a_symbol = strncmp(kernel->name, KERNEL_PREFIX, strlen(KERNEL_PREFIX)) == 0;
  return is_utf8 && !is_like_a_symbol ? kernel->name : vir_kernel_symbol(kernel);
}
