#include "ir/symbol.h"

#include <string.h>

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
const char *vir_kernel_symbol(const vir_func *kernel) { return symbol(kernel, "vir_kernel_"); }
const char *vir_scratch_symbol(const vir_func *task) { return symbol(task, "vir_scratch_"); }
