/* Writes a header: the declarations that a caller reads, the text of host.h, and tables that describe each function. */
#include "aot/header.h"

#include "abi/arguments.h"
#include "aot/host.h"
#include "ir/scales.h"
#include "support/blake3.h"

#include <inttypes.h>
#include <string.h>

_Static_assert(VIR_AOT_MAX_SIZE == VIR_MAX_BUFFER_SIZE && VIR_AOT_MAX_LANES == VIR_MAX_GRID_LANES, "the limits agree");
_Static_assert(VIR_AOT_PER_TENSOR == VIR_SHARING_TENSOR && VIR_AOT_PER_CHANNEL == VIR_SHARING_CHANNEL &&
                   VIR_AOT_PER_GROUP == VIR_SHARING_GROUP,
               "the kinds of sharing agree");

static const char call_text[] =
#include "aot-call.inc"
    ;
static const char host_text[] =
#include "aot-host.inc"
    ;

/* A function, with the names that C knows it and its parameters by. */
typedef struct entry {
  const vir_func *func;
  const char *name;
  const char **params;
} entry;

typedef struct writer {
  vir_arena *arena;
  const char *prefix;
  VIR_LIST(entry) entries;
  VIR_LIST(char) text;
} writer;

static void VIR_PRINTF(2, 3) print(writer *w, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  for (const char *at = vir_vformat(w->arena, format, arguments); *at; at++)
    VIR_PUSH(w->arena, w->text, *at);
  va_end(arguments);
}

/* Names and strings */

static bool is_word_character(char c) {
  return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static const char *as_word(vir_arena *arena, const char *name) {
  char *word = vir_format(arena, "%s", name);
  for (char *at = word; *at; at++)
    if (!is_word_character(*at))
      *at = '_';
  return word;
}

static bool claim(vir_arena *arena, vir_map *taken, const char *word) {
  size_t before = taken->count;
  vir_map_slot(arena, taken, word, strlen(word));
  return taken->count != before;
}

/* Makes distinct names into distinct words. One that is a word already stays; another gets its index if it must. */
static void make_words(vir_arena *arena, const char **names, size_t count) {
  vir_map taken = {0};
  for (size_t i = 0; i < count; i++)
    claim(arena, &taken, names[i]);
  for (size_t i = 0; i < count; i++) {
    const char *word = as_word(arena, names[i]);
    while (strcmp(word, names[i]) != 0 && !claim(arena, &taken, word))
      word = vir_format(arena, "%s_%zu", word, i);
    names[i] = word;
  }
}

static void name_entries(writer *w, const vir_module *module) {
  VIR_LIST(const char *) names = {0};
  VIR_EACH_FUNC(func, module) {
    if (!vir_is_compiled(func))
      continue;
    const char **params = VIR_NEW(w->arena, const char *, func->params.count);
    for (size_t i = 0; i < func->params.count; i++)
      params[i] = func->params.items[i].info.name;
    make_words(w->arena, params, func->params.count);
    VIR_PUSH(w->arena, w->entries, (entry){func, .params = params});
    VIR_PUSH(w->arena, names, func->name);
  }
  make_words(w->arena, names.items, names.count);
  for (size_t i = 0; i < names.count; i++)
    w->entries.items[i].name = names.items[i];
}

/* The prefix starts a name at file scope, which must be none of vir's own and none that C reserves. */
static const char *checked_prefix(vir_context *context, const char *given) {
  const char *prefix = as_word(&context->scratch, given);
  bool starts_well = *prefix >= 'A' && *prefix != '_';
  if (!starts_well || strncmp(vir_format(&context->scratch, "%s_", prefix), "vir_", strlen("vir_")) == 0)
    vir_fail(context, VIR_ERROR_USAGE,
             "the prefix '%s' cannot start the name of a C function\nnote: give one that starts with a letter, and "
             "whose first word is not 'vir'",
             given);
  return prefix;
}

/* A string literal, of no more than a message has room for. */
static const char *quoted(const writer *w, const char *text) {
  size_t length = strnlen(text, sizeof((vir_aot_call *)NULL)->message);
  char *literal = VIR_NEW(w->arena, char, 4 * length + 3);
  char *end = literal;
  *end++ = '"';
  for (size_t i = 0; i < length; i++) {
    unsigned char c = text[i];
    if (c >= ' ' && c <= '~' && !strchr("\"\\?", c))
      *end++ = (char)c;
    else
      end = mempcpy(end, (char[]){'\\', (char)('0' + (c >> 6)), (char)('0' + (c >> 3 & 7)), (char)('0' + (c & 7))}, 4);
  }
  *end = '"';
  return literal;
}

/* Declarations */

/* The C type of a scalar, or of the items that a buffer is given as. NULL if C has none. */
static const char *c_type(const writer *w, const vir_type *type) {
  const vir_type *lane = vir_lane_type(type);
  if (lane == &vir_bool)
    return "bool";
  if (lane == &vir_f32 || lane == &vir_f64)
    return lane == &vir_f32 ? "float" : "double";
  if (!(vir_is_number(lane) || vir_is_packed(lane)) || lane->bits < 8)
    return NULL;
  return vir_format(w->arena, "%sint%" PRIu64 "_t", vir_is_int(lane) && lane->is_signed ? "" : "u", lane->bits);
}

/* The prefixes of the names keep them from keywords, from macros and from one another. */
static void print_signature(writer *w, const entry *e) {
  print(w, "static inline vir_aot_status %s_%s(\n", w->prefix, e->name);
  for (size_t i = 0; i < e->func->params.count; i++) {
    const vir_param_info *param = &e->func->params.items[i].info;
    const char *type = c_type(w, param->type);
    if (param->role == VIR_ROLE_SCALAR)
      print(w, "    %s arg_%s,\n", type, e->params[i]);
    else
      print(w, "    %s%s *arg_%s, size_t %s_%s,\n", param->role == VIR_ROLE_IN ? "const " : "", type ? type : "void",
            e->params[i], type ? "count" : "bytes", e->params[i]);
  }
  print(w, "    vir_aot_call *call)");
}

static void print_declarations(writer *w) {
  print(w, "\n/* Each count is of the items that its pointer points to. A buffer that is written overlaps no other, and"
           "\n * one that is `out` must start as zeros. `call` may be NULL. */\n");
  for (size_t i = 0; i < w->entries.count; i++) {
    print_signature(w, &w->entries.items[i]);
    print(w, ";\n\n");
  }
}

/* Tables */

static const char *truth(bool value) { return value ? "true" : "false"; }

static void print_params(writer *w, const vir_func *func, size_t index) {
  const vir_word_need *needs = vir_find_word_needs(func);
  print(w, "static const vir_aot_param vir_aot_params%zu_%s[] = {\n", index, w->prefix);
  for (size_t i = 0; i < func->params.count; i++) {
    const vir_param *param = &func->params.items[i];
    vir_argument_rule rule = vir_argument_rule_of(&param->info);
    print(w, "    {%s, %u, %" PRIu64 ", %" PRIu64 ", %" PRIu64 ", %" PRIu64 "U, %u, %s, %s, %s, %u},\n",
          quoted(w, vir_format(w->arena, "argument '%s' of '%s'", param->info.name, func->name)), param->info.count,
          rule.least, rule.most, rule.alignment, param->info.type->bits, vir_elements_per_word(param->info.type),
          truth(param->info.role >= VIR_ROLE_OUT), truth(vir_sizes_grid(param)), truth(needs[i].is_padded),
          needs[i].alignment);
  }
  print(w, "    {NULL, 0, 0, 0, 0, 0, 0, false, false, false, 0}};\n");
}

/* `buffers` has each buffer's parameter, by its name. */
static void print_companions_of(writer *w, const vir_func *func, const vir_map *buffers, const vir_param *codes) {
  const vir_type *type = codes->info.type;
  const vir_param *params = func->params.items;
  const vir_param *found[VIR_COMPANION_COUNT];
  for (vir_companion which = 0; which < VIR_COMPANION_COUNT; which++) {
    const char *name = vir_companion_name(w->arena, codes->info.name, which);
    vir_sharing sharing = vir_sharing_of(type, which);
    found[which] = vir_map_get(buffers, name, strlen(name));
    if (!found[which] || sharing.kind == VIR_SHARING_NONE)
      continue;
    bool is_like_scales = type->scale.kind == sharing.kind && type->scale.parameter == sharing.parameter;
    const vir_param *peer = is_like_scales && found[VIR_SCALES] ? found[VIR_SCALES] : found[which];
    print(w, "    {%td, %td, %d, %u, %td},\n", found[which] - params, codes - params, (int)sharing.kind,
          sharing.parameter, peer - params);
  }
}

static void print_companions(writer *w, const vir_func *func, size_t index) {
  vir_map buffers = {0};
  for (size_t i = 0; i < func->params.count; i++) {
    vir_param *param = &func->params.items[i];
    if (param->info.role != VIR_ROLE_SCALAR)
      *vir_map_slot(w->arena, &buffers, param->info.name, strlen(param->info.name)) = param;
  }
  print(w, "static const vir_aot_companion vir_aot_companions%zu_%s[] = {\n", index, w->prefix);
  for (size_t i = 0; i < func->params.count; i++)
    if (func->params.items[i].info.type->kind == VIR_TYPE_QUANTIZED)
      print_companions_of(w, func, &buffers, &func->params.items[i]);
  print(w, "    {0, 0, 0, 0, 0}};\n");
}

typedef struct trap_list {
  writer *w;
  const vir_func *func;
} trap_list;

static void print_trap(const vir_value *inst, void *data) {
  const trap_list *list = data;
  writer *w = list->w;
  if (vir_ops[inst->op].rule != VIR_RULE_TRAP)
    return;
  vir_trap_words words = vir_words_of_trap(w->arena, list->func, inst);
  print(w, "    {%s, %s},\n", quoted(w, words.before), quoted(w, words.after));
}

static void print_func(writer *w, const vir_func *func, size_t index) {
  print(w, "    {%s, vir_aot_params%zu_%s, %zu,\n", quoted(w, vir_format(w->arena, "the grid of '%s'", func->name)),
        index, w->prefix, func->params.count);
  print(w, "     vir_aot_companions%zu_%s, vir_aot_traps%zu_%s, %s, %s, %s,\n", index, w->prefix, index, w->prefix,
        truth(func->kind == VIR_PROGRAM), truth(func->serial), truth(func->has_long_spans));
  print(w, "     {%u, %u, %u}, {%u, %u, %u}, %u, %u, %u},\n", vir_nominal_size(func, 0), vir_nominal_size(func, 1),
        vir_nominal_size(func, 2), func->max_grid[0], func->max_grid[1], func->max_grid[2], func->fused, func->grain,
        func->min_lanes);
}

static void print_needs(writer *w, const vir_aot_extension *extensions) {
  print(w, "\nstatic const vir_aot_extension vir_aot_extensions_%s[] = {\n", w->prefix);
  for (const vir_aot_extension *e = extensions; e->name; e++)
    print(w, "    {\"%s\", %u, %#x, %u, %u},\n", e->name, e->source, e->leaf, e->subleaf, e->bit);
  print(w, "    {NULL, 0, 0, 0, 0}};\n");
  print(w, "static vir_aot_needs vir_aot_needs_%s = {vir_aot_extensions_%s, false};\n", w->prefix, w->prefix);
}

static void print_tables(writer *w) {
  for (size_t i = 0; i < w->entries.count; i++) {
    const vir_func *func = w->entries.items[i].func;
    print(w, "\n");
    print_params(w, func, i);
    print_companions(w, func, i);
    print(w, "static const vir_aot_trap vir_aot_traps%zu_%s[] = {\n", i, w->prefix);
    vir_walk(func->body->region, print_trap, &(trap_list){w, func});
    print(w, "    {NULL, NULL}};\n");
  }
  print(w, "\nstatic const vir_aot_func vir_aot_funcs_%s[] = {\n", w->prefix);
  for (size_t i = 0; i < w->entries.count; i++)
    print_func(w, w->entries.items[i].func, i);
  print(w, "};\n");
}

/* Definitions */

static void print_definition(writer *w, size_t index, const char *symbol) {
  const entry *e = &w->entries.items[index];
  print(w, "\n");
  print_signature(w, e);
  print(w, " {\n  const vir_aot_argument arguments[] = {\n");
  for (size_t i = 0; i < e->func->params.count; i++) {
    const vir_param_info *param = &e->func->params.items[i].info;
    const char *name = e->params[i];
    if (param->role == VIR_ROLE_SCALAR)
      print(w, "      {&arg_%s, sizeof arg_%s},\n", name, name);
    else if (c_type(w, param->type))
      print(w, "      {arg_%s, vir_aot_size(count_%s, sizeof *arg_%s)},\n", name, name, name);
    else
      print(w, "      {arg_%s, bytes_%s},\n", name, name);
  }
  print(w, "      {NULL, 0}};\n  vir_extent extents[sizeof arguments / sizeof *arguments];\n");
  print(w, "  return vir_aot_run(&vir_aot_needs_%s, vir_aot_funcs_%s, %s, %zu, arguments, extents, call);\n}\n",
        w->prefix, w->prefix, symbol, index);
}

static const char *name_symbol(const writer *w) {
  uint8_t digest[VIR_BLAKE3_SIZE];
  vir_blake3(digest, (const uint8_t *)w->text.items, w->text.count);
  uint64_t start = 0;
  memcpy(&start, digest, sizeof start);
  return vir_format(w->arena, "vir_aot_code_%s_%016" PRIx64, w->prefix, start);
}

vir_header vir_make_header(const vir_module *module, const char *prefix, const vir_aot_extension *extensions) {
  writer w = {.arena = &module->context->scratch, .prefix = checked_prefix(module->context, prefix)};
  name_entries(&w, module);
  print(&w, "/* Written by vir %s. Link the object file that was written with it. */\n", vir_version());
  print(&w, "#ifndef vir_aot_has_%s\n#define vir_aot_has_%s\n%s\n", w.prefix, w.prefix, call_text);
  print(&w, "#if VIR_AOT_VERSION != %d\n#error \"another header comes from another version of vir\"\n#endif\n",
        VIR_AOT_VERSION);
  print_declarations(&w);
  print(&w, "/* The rest is not for callers. */\n%s", host_text);
  print_needs(&w, extensions);
  print_tables(&w);

  const char *symbol = name_symbol(&w);
  print(&w, "\n#ifdef __cplusplus\nextern \"C\"\n#else\nextern\n#endif\nconst vir_compiled_task %s[];\n", symbol);
  for (size_t i = 0; i < w.entries.count; i++)
    print_definition(&w, i, symbol);
  print(&w, "\n#endif\n");
  return (vir_header){vir_copy_bytes(w.arena, w.text.items, w.text.count), symbol};
}
