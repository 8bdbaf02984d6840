#include "case.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

typedef struct writer {
  const char *folder;
  const trial *trial;
  bool failed;
} writer;

static FILE *create(writer *w, const char *name, const char *suffix) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%" PRIu64 "/%s%s", w->folder, w->trial->seed, name, suffix);
  FILE *file = fopen(path, "wb");
  w->failed |= !file;
  return file;
}

static void write_file(writer *w, const char *name, const char *suffix, vir_argument bytes) {
  FILE *file = create(w, name, suffix);
  if (file) {
    fwrite(bytes.data, 1, bytes.size, file);
    w->failed |= fclose(file) != 0;
  }
}

static void write_buffers(writer *w, FILE *json, const vir_func *entry, bool are_results) {
  const char *suffix = are_results ? ".out" : ".in";
  const char *separator = "";
  for (size_t i = 0; i < vir_func_get_param_count(entry); i++) {
    const vir_param_info *param = vir_func_get_param(entry, i);
    const argument *a = trial_find_argument(w->trial, param);
    if (!a || param->role == (are_results ? VIR_ROLE_IN : VIR_ROLE_OUT))
      continue;
    write_file(w, a->name, suffix,
               are_results ? w->trial->expected[a - w->trial->sample.arguments] : (vir_argument){a->bytes, a->size});
    fprintf(json, "%s\"%s\": \"%s%s\"", separator, a->name, a->name, suffix);
    separator = ", ";
  }
}

bool write_case(const char *folder, const trial *t, vir_argument wire, const vir_module *module) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%" PRIu64, folder, t->seed);
  mkdir(path, S_IRWXU);
  writer w = {folder, t, false};
  const vir_func *entry = NULL;
  FILE *json = vir_module_find_entry(&entry, module, NULL) == VIR_OK ? create(&w, "case", ".json") : NULL;
  if (!json)
    return false;
  write_file(&w, "program", ".vir0", wire);
  const uint32_t *grid = t->sample.grid;
  fprintf(json, "{\"grid\": [%u, %u, %u], \"runs\": [{\"inputs\": {", grid[0], grid[1], grid[2]);
  write_buffers(&w, json, entry, false);
  fputs("}, \"outputs\": {", json);
  write_buffers(&w, json, entry, true);
  fputs("}}]}\n", json);
  return fclose(json) == 0 && !w.failed;
}
