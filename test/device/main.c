/* Tests device memory and sequences through the public API, on the device that the command line names. */
#include "vir/vir.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define OK(call) EXPECT((call) == VIR_OK)

static void expect(bool holds, const char *condition, int line) {
  if (holds)
    return;
  fprintf(stderr, "line %d: expected %s\n", line, condition);
  exit(EXIT_FAILURE);
}

static const char source[] = "kernel @axpy(%a: u32, %x: in u32[], %y: inout u32[]) workgroup(8) {\n"
                             "  %i = global_id.x\n"
                             "  %xi = load %x[%i]\n"
                             "  %yi = load %y[%i]\n"
                             "  %p = mul %a, %xi\n"
                             "  %s = add %p, %yi\n"
                             "  store %y[%i], %s\n"
                             "}\n"
                             "kernel @bump(%bytes: inout u8[]) workgroup(8) {\n"
                             "  %i = global_id.x\n"
                             "  %b = load %bytes[%i]\n"
                             "  %c = add %b, 1\n"
                             "  store %bytes[%i], %c\n"
                             "}\n"
                             "kernel @check(%x: in u32[1]) {\n"
                             "  %v = load %x[0]\n"
                             "  %bad = ne %v, 0\n"
                             "  if %bad { trap %v, \"not zero\" }\n"
                             "}\n"
                             /* y += 2 * turns * x, through temporaries that must be zeros and must not overlap. */
                             "program @staged(%turns: u32, %size: u32, %x: in u32[], %y: inout u32[]) {\n"
                             "  %sum = alloc %size : u32[]\n"
                             "  for %turn = 0 to %turns {\n"
                             "    %part = alloc %size : u32[]\n"
                             "    launch @axpy(2, %x, %part)\n"
                             "    launch @axpy(1, %part, %sum)\n"
                             "  }\n"
                             "  launch @axpy(1, %sum, %y)\n"
                             "}\n"
                             "program @late_fault(%x: in u32[], %y: inout u32[]) {\n"
                             "  %none = alloc 0 : u32[]\n"
                             "  %some = alloc 4 : u32[]\n"
                             "  launch @axpy(1, %x, %y)\n"
                             "  launch @check(%none)\n"
                             "}\n";

typedef struct fixture {
  vir_device *device;
  vir_executable *axpy, *bump, *check, *staged, *late_fault;
  vir_sequence *sequence; /* Empty at the start of each test. */
} fixture;

#define WHOLE(object) ((vir_argument){&(object), sizeof(object)})

static vir_argument upload(const fixture *f, vir_argument host) {
  vir_argument buffer = {.size = host.size};
  OK(vir_device_alloc(&buffer.data, f->device, host.size));
  OK(vir_device_copy(f->device, buffer.data, host.data, host.size));
  return buffer;
}

static bool holds(const fixture *f, vir_argument buffer, const void *expected) {
  void *found = calloc(buffer.size, 1);
  OK(vir_device_copy(f->device, found, buffer.data, buffer.size));
  bool same = memcmp(found, expected, buffer.size) == 0;
  free(found);
  return same;
}

static vir_argument part(vir_argument buffer, size_t offset, size_t size) {
  return (vir_argument){(char *)buffer.data + offset, size};
}

static void add_axpy(const fixture *f, uint32_t a, vir_argument x, vir_argument y) {
  OK(vir_sequence_add_run(f->sequence, f->axpy, (vir_argument[]){WHOLE(a), x, y}, 3, NULL));
}

static void memory_starts_as_zeros_and_keeps_bytes(const fixture *f) {
  static const size_t sizes[] = {1, 255, 4099, (9 << 20) + 3};
  for (size_t turn = 0; turn < 2 * COUNT(sizes); turn++) {
    vir_argument buffer = {.size = sizes[turn / 2]};
    unsigned char *bytes = calloc(buffer.size, 1);
    OK(vir_device_alloc(&buffer.data, f->device, buffer.size));
    EXPECT((uintptr_t)buffer.data % 256 == 0 && holds(f, buffer, bytes));
    for (size_t i = 0; i < buffer.size; i++)
      bytes[i] = (unsigned char)(i % 251 + 1);
    OK(vir_device_copy(f->device, buffer.data, bytes, buffer.size));
    EXPECT(holds(f, buffer, bytes));
    vir_device_dealloc(f->device, buffer.data);
    free(bytes);
  }
}

static void a_run_takes_any_part_of_an_allocation(const fixture *f) {
  uint32_t a = 10;
  uint32_t words[] = {1, 2, 3, 4, 5, 6};
  vir_argument all = upload(f, WHOLE(words));
  OK(vir_run(f->axpy, (vir_argument[]){WHOLE(a), part(all, 4, 8), part(all, 12, 8)}, 3, NULL));
  EXPECT(holds(f, all, (uint32_t[]){1, 2, 3, 24, 35, 6}));

  char text[] = "aaaaaaaaa";
  vir_argument letters = upload(f, WHOLE(text));
  OK(vir_run(f->bump, (vir_argument[]){part(letters, 1, 5)}, 1, NULL));
  OK(vir_run(f->bump, (vir_argument[]){part(letters, 0, 3)}, 1, NULL));
  EXPECT(holds(f, letters, "bccbbbaaa"));
}

static void a_replay_reads_buffers_anew(const fixture *f) {
  uint32_t x[] = {1, 2};
  uint32_t zeros[] = {0, 0};
  uint32_t result[] = {0, 0};
  vir_argument y = upload(f, WHOLE(zeros));
  add_axpy(f, 3, WHOLE(x), y);
  add_axpy(f, 4, WHOLE(x), y);
  OK(vir_sequence_replay(NULL, f->sequence));
  EXPECT(holds(f, y, (uint32_t[]){7, 14}));

  x[0] = 100;
  OK(vir_sequence_add_copy(f->sequence, result, y.data, y.size));
  double milliseconds = -1;
  OK(vir_sequence_replay(&milliseconds, f->sequence));
  EXPECT(result[0] == 707 && result[1] == 28 && milliseconds >= 0);
}

static void later_steps_see_what_is_written_to_host_memory(const fixture *f) {
  static const uint32_t read_only[] = {1, 1, 1};
  uint32_t words[] = {1, 2, 3, 4, 5};
  add_axpy(f, 10, (vir_argument){(void *)read_only, sizeof read_only}, part(WHOLE(words), 0, 12));
  add_axpy(f, 2, part(WHOLE(words), 4, 8), part(WHOLE(words), 12, 8));
  OK(vir_sequence_replay(NULL, f->sequence));
  EXPECT(memcmp(words, (uint32_t[]){11, 12, 13, 28, 31}, sizeof words) == 0);
}

static void temporaries_are_zeros_in_each_turn(const fixture *f) {
  uint32_t x[] = {1, 2};
  uint32_t y[] = {0, 0};
  uint32_t turns = 5;
  uint32_t sizes[] = {2, 100000, 300000, 3};
  for (size_t i = 0; i < COUNT(sizes); i++)
    OK(vir_sequence_add_run(f->sequence, f->staged, (vir_argument[]){WHOLE(turns), WHOLE(sizes[i]), WHOLE(x), WHOLE(y)},
                            4, NULL));
  OK(vir_sequence_replay(NULL, f->sequence));
  OK(vir_sequence_replay(NULL, f->sequence));
  EXPECT(y[0] == 80 && y[1] == 160);

  turns = 2100; /* More launches than a run submits at one time. */
  OK(vir_run(f->staged, (vir_argument[]){WHOLE(turns), WHOLE(sizes[0]), WHOLE(x), WHOLE(y)}, 4, NULL));
  EXPECT(y[0] == 4280 && y[1] == 8560);
}

static void the_first_trap_fails_one_replay(const fixture *f) {
  uint32_t values[] = {0, 7, 9};
  for (size_t i = 0; i < COUNT(values); i++)
    OK(vir_sequence_add_run(f->sequence, f->check, &WHOLE(values[i]), 1, NULL));
  EXPECT(vir_sequence_replay(NULL, f->sequence) == VIR_ERROR_TRAP);
  values[1] = values[2] = 0;
  OK(vir_sequence_replay(NULL, f->sequence));
}

static void a_refused_call_adds_nothing(const fixture *f) {
  uint32_t x[] = {1};
  uint32_t y[] = {0};
  EXPECT(vir_sequence_add_run(f->sequence, f->late_fault, (vir_argument[]){WHOLE(x), WHOLE(y)}, 2, NULL) != VIR_OK);
  OK(vir_sequence_replay(NULL, f->sequence));
  EXPECT(y[0] == 0);
  OK(vir_sequence_add_run(f->sequence, f->staged, (vir_argument[]){WHOLE(x), WHOLE(x), WHOLE(x), WHOLE(y)}, 4, NULL));
  OK(vir_sequence_replay(NULL, f->sequence));
  EXPECT(y[0] == 2);
}

static void misuse_is_refused(const fixture *f) {
  uint32_t words[] = {1, 2, 3, 4};
  vir_argument all = upload(f, WHOLE(words));
  void *huge = words;
  EXPECT(vir_run(f->bump, (vir_argument[]){part(all, 4, 13)}, 1, NULL) != VIR_OK);
  EXPECT(vir_run(f->axpy, (vir_argument[]){part(all, 0, 4), WHOLE(words), part(all, 4, 4)}, 3, NULL) != VIR_OK);
  EXPECT(vir_run(f->axpy, (vir_argument[]){WHOLE(words[0]), all, part(all, 4, 4)}, 3, NULL) != VIR_OK);
  EXPECT(vir_device_copy(f->device, words, part(all, 20, 0).data, 1) != VIR_OK);
  EXPECT(vir_device_copy(f->device, all.data, part(all, 4, 0).data, 8) != VIR_OK);
  EXPECT(vir_sequence_add_copy(f->sequence, all.data, NULL, 8) != VIR_OK);
  EXPECT(vir_device_alloc(&huge, f->device, SIZE_MAX) == VIR_ERROR_MEMORY && !huge);
}

static void print_error(const vir_diagnostic *diagnostic, void *data) {
  (void)data;
  printf("error: %s\n", diagnostic->message);
}

static vir_status open_device(vir_device **out, vir_context *context, const char *target) {
  if (strcmp(target, "interp") == 0)
    return vir_device_open_interpreter(out, context);
#ifdef VIR_WITH_LLVM
  if (strcmp(target, "cpu") == 0)
    return vir_device_open_cpu(out, context, NULL);
#endif
  vir_vulkan_options options = VIR_VULKAN_OPTIONS_INIT;
  if (strcmp(target, "vulkan") != 0)
    OK(vir_target_parse(&options.target, context, target));
  return vir_device_open_vulkan(out, context, &options);
}

int main(int argc, char **argv) {
  static void (*const tests[])(const fixture *) = {
      memory_starts_as_zeros_and_keeps_bytes,
      a_run_takes_any_part_of_an_allocation,
      a_replay_reads_buffers_anew,
      later_steps_see_what_is_written_to_host_memory,
      temporaries_are_zeros_in_each_turn,
      the_first_trap_fails_one_replay,
      a_refused_call_adds_nothing,
      misuse_is_refused,
  };
  static const char *const names[] = {"axpy", "bump", "check", "staged", "late_fault"};
  fixture f = {0};
  vir_executable **executables[] = {&f.axpy, &f.bump, &f.check, &f.staged, &f.late_fault};
  vir_context *context = vir_context_create(print_error, NULL);
  vir_module *module = NULL;
  EXPECT(argc == 2);
  OK(vir_module_read(&module, context, source, strlen(source), NULL));
  OK(open_device(&f.device, context, argv[1]));
  for (size_t i = 0; i < COUNT(names); i++)
    OK(vir_compile(executables[i], f.device, module, names[i]));

  for (size_t i = 0; i < COUNT(tests); i++) {
    OK(vir_sequence_create(&f.sequence, f.device));
    tests[i](&f);
    vir_sequence_free(f.sequence);
  }

  for (size_t i = 0; i < COUNT(names); i++)
    vir_executable_free(*executables[i]);
  vir_device_free(f.device);
  vir_module_free(module);
  vir_context_free(context);
}
