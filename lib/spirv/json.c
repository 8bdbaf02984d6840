/* The reflection as JSON. Its keys are the names of the fields in vir/spirv.h. */
#include "ir/type.h"
#include "spirv/reflection.h"
#include "support/utf8.h"

#include <inttypes.h>
#include <string.h>

typedef struct printer {
  const vir_spirv *spirv;
  vir_writer write;
  void *data;
  vir_arena *scratch;
  int depth;     /* Of the objects and arrays that are open. */
  int one_line;  /* How many of the innermost of those stay on one line. */
  bool is_first; /* Of the innermost one's items. */
} printer;

typedef enum layout { IN_LINES, ON_ONE_LINE } layout;

static void put(printer *p, const char *text) { p->write(text, strlen(text), p->data); }

static void put_utf8(printer *p, const uint8_t *bytes, size_t size) {
  for (const uint8_t *at = bytes; at < bytes + size; at++) {
    if (*at < ' ')
      put(p, vir_format(p->scratch, "\\u%04x", *at));
    else if (*at == '"' || *at == '\\')
      put(p, (char[]){'\\', (char)*at, 0});
    else
      p->write(at, 1, p->data);
  }
}

/* A byte that is not UTF-8 becomes the replacement character, unless it starts the IR's form of a NUL. */
static void put_string(printer *p, const char *text) {
  put(p, "\"");
  const uint8_t *end = (const uint8_t *)text + strlen(text);
  for (const uint8_t *at = (const uint8_t *)text; at < end;) {
    size_t valid = vir_utf8_valid_prefix(at, (size_t)(end - at));
    if (valid) {
      put_utf8(p, at, valid);
      at += valid;
    } else {
      bool is_nul = at[0] == 0xc0 && at[1] == 0x80;
      put(p, is_nul ? "\\u0000" : "\\ufffd");
      at += 1 + is_nul;
    }
  }
  put(p, "\"");
}

static void new_line(printer *p) { put(p, vir_format(p->scratch, "\n%*s", 2 * p->depth, "")); }

/* In these, `key` is NULL for an item of an array. */

static void begin_item(printer *p, const char *key) {
  if (!p->is_first)
    put(p, p->one_line ? ", " : ",");
  if (p->depth && !p->one_line)
    new_line(p);
  p->is_first = false;
  if (key)
    put(p, vir_format(p->scratch, "\"%s\": ", key));
}

static void begin(printer *p, const char *key, const char *bracket, layout how) {
  begin_item(p, key);
  put(p, bracket);
  p->depth++;
  p->one_line += p->one_line || how == ON_ONE_LINE;
  p->is_first = true;
}

static void end(printer *p, const char *bracket) {
  p->depth--;
  if (p->one_line)
    p->one_line--;
  else if (!p->is_first)
    new_line(p);
  put(p, bracket);
  p->is_first = false;
}

static void string(printer *p, const char *key, const char *text) {
  begin_item(p, key);
  put_string(p, text);
}

static void number(printer *p, const char *key, uint64_t value) {
  begin_item(p, key);
  put(p, vir_format(p->scratch, "%" PRIu64, value));
}

static void truth(printer *p, const char *key, bool value) {
  begin_item(p, key);
  put(p, value ? "true" : "false");
}

static void extent(printer *p, const char *key, const uint32_t sizes[3]) {
  begin(p, key, "[", ON_ONE_LINE);
  for (int axis = 0; axis < 3; axis++)
    number(p, NULL, sizes[axis]);
  end(p, "]");
}

static void names(printer *p, const char *key, vir_spirv_names list) {
  begin(p, key, "[", ON_ONE_LINE);
  for (size_t i = 0; i < list.count; i++)
    string(p, NULL, list.items[i]);
  end(p, "]");
}

/* An array with an object for each of the `count` items, whose keys `print` writes. */
#define OBJECTS(p, key, how, items, count, print)                                                                      \
  do {                                                                                                                 \
    begin(p, key, "[", IN_LINES);                                                                                      \
    for (size_t i = 0; i < (count); i++) {                                                                             \
      begin(p, NULL, "{", how);                                                                                        \
      print(p, (items)[i]);                                                                                            \
      end(p, "}");                                                                                                     \
    }                                                                                                                  \
    end(p, "]");                                                                                                       \
  } while (0)

static void print_parameter(printer *p, const vir_param_info *info) {
  static const char *const roles[] = {"scalar", "in", "out", "inout"};
  string(p, "name", info->name);
  string(p, "role", roles[info->role]);
  string(p, "type", info->type->name);
  number(p, "bits", info->type->bits);
  number(p, "count", info->count);
  if (!info->has_range)
    return;
  number(p, "range_begin", info->range_begin);
  number(p, "range_end", info->range_end);
}

static void print_signature(printer *p, const vir_spirv_signature *signature) {
  string(p, "name", signature->name);
  OBJECTS(p, "parameters", ON_ONE_LINE, signature->parameters, signature->parameter_count, print_parameter);
  begin(p, "sizes_grid", "[", ON_ONE_LINE);
  for (size_t i = 0; i < signature->parameter_count; i++)
    truth(p, NULL, signature->sizes_grid[i]);
  end(p, "]");
  number(p, "min_lanes", signature->min_lanes);
}

static void print_binding(printer *p, vir_spirv_binding binding) {
  static const char *const kinds[] = {"parameter", "arguments", "trap_record", "scratch"};
  string(p, "kind", kinds[binding.kind]);
  number(p, "binding", binding.binding);
  if (binding.kind == VIR_SPIRV_PARAMETER)
    number(p, "parameter", binding.parameter);
  truth(p, "is_written", binding.is_written);
}

static void print_field(printer *p, vir_spirv_field field) {
  static const char *const kinds[] = {"scalar", "buffer_size", "grid_size", "first_group"};
  string(p, "kind", kinds[field.kind]);
  number(p, "index", field.index);
  number(p, "offset", field.offset);
  number(p, "size", field.size);
}

static void print_kernel(printer *p, const vir_spirv_kernel *kernel) {
  print_signature(p, kernel->signature);
  string(p, "entry_point", kernel->entry_point);
  extent(p, "local_size", kernel->local_size);
  extent(p, "workgroup", kernel->workgroup);
  number(p, "fused", kernel->fused);
  extent(p, "max_grid", kernel->max_grid);
  truth(p, "needs_full_subgroups", kernel->needs_full_subgroups);
  number(p, "shared_size", kernel->shared_size);
  number(p, "scratch_size", kernel->scratch_size);
  number(p, "argument_size", kernel->argument_size);
  truth(p, "pushes_arguments", kernel->pushes_arguments);
  OBJECTS(p, "bindings", ON_ONE_LINE, kernel->bindings, kernel->binding_count, print_binding);
  OBJECTS(p, "fields", ON_ONE_LINE, kernel->fields, kernel->field_count, print_field);
}

static void print_argument(printer *p, vir_spirv_argument argument) {
  static const char *const sources[] = {"parameter", "temporary", "literal"};
  string(p, "source", sources[argument.source]);
  number(p, "value", argument.value);
}

static void print_launch(printer *p, const vir_spirv_launch *launch) {
  size_t count = p->spirv->kernels[launch->kernel]->signature->parameter_count;
  number(p, "kernel", launch->kernel);
  OBJECTS(p, "arguments", ON_ONE_LINE, launch->arguments, count, print_argument);
  if (launch->has_grid)
    extent(p, "grid", launch->grid);
}

static void print_program(printer *p, const vir_spirv_program *program) {
  print_signature(p, program->signature);
  truth(p, "is_listed", program->is_listed);
  begin(p, "temporary_sizes", "[", ON_ONE_LINE);
  for (size_t i = 0; i < program->temporary_count; i++)
    number(p, NULL, program->temporary_sizes[i]);
  end(p, "]");
  OBJECTS(p, "launches", IN_LINES, program->launches, program->launch_count, print_launch);
}

static void print_trap(printer *p, const vir_spirv_trap *trap) {
  number(p, "kernel", trap->kernel);
  string(p, "text", trap->text);
  if (trap->line) {
    number(p, "line", trap->line);
    number(p, "column", trap->column);
  }
  if (trap->offset >= 0)
    number(p, "offset", (uint64_t)trap->offset);
}

static void print(void *data) {
  printer *p = data;
  const vir_spirv *spirv = p->spirv;
  begin(p, NULL, "{", IN_LINES);
  names(p, "capabilities", spirv->capabilities);
  names(p, "extensions", spirv->extensions);
  names(p, "features", spirv->features);
  names(p, "device_extensions", spirv->device_extensions);
  OBJECTS(p, "kernels", IN_LINES, spirv->kernels, spirv->kernel_count, print_kernel);
  OBJECTS(p, "programs", IN_LINES, spirv->programs, spirv->program_count, print_program);
  OBJECTS(p, "traps", ON_ONE_LINE, spirv->traps, spirv->trap_count, print_trap);
  end(p, "}\n");
}

vir_status vir_spirv_print_reflection(const vir_spirv *spirv, vir_writer write, void *data) {
  VIR_NEED(NULL, spirv);
  vir_context *context = vir_spirv_context(spirv);
  VIR_NEED(context, write);
  printer p = {.spirv = spirv, .write = write, .data = data, .scratch = &context->scratch, .is_first = true};
  return vir_try(context, print, &p);
}
