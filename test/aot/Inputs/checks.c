/* Gives the same arguments to each function of checks.vir and to the interpreter, and prints its last refusal. */
#include "ahead.h"

#include <stdio.h>
#include <string.h>
#include <vir/vir.h>

enum { MOST_BYTES = 8, MOST_SCALES = 5, MANY = 18, TRIALS = 500 };

static vir_device *device;
static vir_module *module;
static vir_aot_call call;

typedef struct trial {
  const char *name;
  vir_executable *executable;
  int accepted;
  char refusal[sizeof call.message];
} trial;

static trial begin(const char *name) {
  trial t = {name};
  if (vir_compile(&t.executable, device, module, name) != VIR_OK)
    exit(EXIT_FAILURE);
  return t;
}

static void compare(trial *t, vir_aot_status ahead, const vir_argument *arguments, size_t count) {
  if ((int)vir_run(t->executable, arguments, count, NULL) != (int)ahead) {
    fprintf(stderr, "%s differs from vir_run: [%s]\n", t->name, call.message);
    exit(EXIT_FAILURE);
  }
  if (ahead == VIR_AOT_OK)
    t->accepted++;
  else
    strcpy(t->refusal, call.message);
}

static void end(trial *t) {
  printf("%s: %s\n", t->name, t->accepted ? t->refusal : "nothing is accepted");
  vir_executable_free(t->executable);
}

typedef vir_aot_status scaled(const void *, size_t, const float *, size_t, const float *, size_t, vir_aot_call *);

static void try_lengths(const char *name, scaled *ahead) {
  static float data[MOST_BYTES];
  trial t = begin(name);
  for (size_t bytes = 0; bytes < MOST_BYTES; bytes++) {
    for (size_t scales = 0; scales < MOST_SCALES; scales++) {
      for (size_t zeros = 0; zeros < MOST_SCALES; zeros++) {
        vir_argument arguments[] = {{data, bytes}, {data, scales * sizeof *data}, {data, zeros * sizeof *data}};
        compare(&t, ahead(data, bytes, data, scales, data, zeros, &call), arguments, 3);
      }
    }
  }
  end(&t);
}

static bool has_clash(const vir_argument *a) {
  for (int written = 2; written < MANY; written += 6)
    for (int other = 0; other < MANY; other++)
      for (size_t byte = 0; other != written && byte < a[other].size; byte++)
        if ((size_t)((char *)a[other].data + byte - (char *)a[written].data) < a[written].size)
          return true;
  return false;
}

#define TWO(i) a[i].data, a[i].size, a[(i) + 1].data, a[(i) + 1].size
#define SIX(i) TWO(i), TWO((i) + 2), TWO((i) + 4)

static void try_places(void) {
  static char bytes[256];
  trial t = begin("many");
  for (int turn = 0; turn < TRIALS; turn++) {
    vir_argument a[MANY];
    for (int i = 0; i < MANY; i++) {
      a[i].data = bytes + rand() % 240;
      a[i].size = rand() % 12;
    }
    vir_aot_status status = ahead_many(SIX(0), SIX(6), SIX(12), &call);
    if ((status != VIR_AOT_OK) != has_clash(a))
      exit(EXIT_FAILURE);
    compare(&t, status, a, MANY);
  }
  end(&t);
}

int main(void) {
  static char text[1 << 12];
  size_t size = fread(text, 1, sizeof text, stdin);
  vir_context *context = vir_context_create(NULL, NULL);
  if (vir_module_read(&module, context, text, size, NULL) || vir_device_open_interpreter(&device, context))
    return EXIT_FAILURE;
  try_lengths("tensor", ahead_tensor);
  try_lengths("groups", ahead_groups);
  try_lengths("channels", ahead_channels);
  try_lengths("axes", ahead_axes);
  try_lengths("declared", ahead_declared);
  try_places();
  vir_device_free(device);
  vir_module_free(module);
  vir_context_free(context);
  return EXIT_SUCCESS;
}
