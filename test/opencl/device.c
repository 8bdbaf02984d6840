/* Runs SPIR-V on the first OpenCL device. It takes the place of the CPU device, so that with vir-run's sources it makes
 * vir-test-opencl, which has all of vir-run's options.
 *
 * PoCL cannot share a process with another LLVM. So the code comes from vir-opt, and the same pipeline runs here once
 * more, to tell how each kernel is launched. */
#include "runtime/device.h"

#include "ir/symbol.h"
#include "passes/pass.h"
#include "spirv/opencl.h"
#include "vir/llvm.h"

#define CL_TARGET_OPENCL_VERSION 210
#include <CL/cl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEFAULT_TARGET "opencl+f64+atomic64"

typedef struct opencl_device {
  vir_device base;
  const vir_target *target;
  cl_device_id id;
  cl_context context;
  cl_command_queue queue;
} opencl_device;

static void require(bool holds, const char *what) {
  if (holds)
    return;
  fprintf(stderr, "error: cannot %s\n", what);
  exit(EXIT_FAILURE);
}

static void check(cl_int status, const char *call) {
  if (status != CL_SUCCESS)
    fprintf(stderr, "%s gives %d\n", call, status);
  require(status == CL_SUCCESS, "use OpenCL");
}
#define CHECK(call) check(call, #call)

/* Compiling */

static void write_to(const void *bytes, size_t size, void *file) { fwrite(bytes, 1, size, file); }

static void run_vir_opt(FILE *input, FILE *output, const vir_target *target) {
  const char *arguments[] = {"vir-opt", "--emit=spirv", "--target", target->name, NULL};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(input), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
  pid_t process = 0;
  int status = 0;
  require(posix_spawnp(&process, *arguments, &actions, NULL, (char *const *)arguments, environ) == 0 &&
              waitpid(process, &status, 0) == process && status == 0,
          "get SPIR-V from vir-opt");
  posix_spawn_file_actions_destroy(&actions);
}

static const void *emit(size_t *size, const vir_module *module, const vir_target *target) {
  FILE *text = tmpfile();
  FILE *spirv = tmpfile();
  require(text && spirv && vir_module_print(module, write_to, text) == VIR_OK && fseek(text, 0, SEEK_SET) == 0,
          "write the module");
  run_vir_opt(text, spirv, target);
  *size = (size_t)lseek(fileno(spirv), 0, SEEK_END);
  void *words = vir_allocate(&module->context->scratch, *size, 1);
  require(pread(fileno(spirv), words, *size, 0) == (ssize_t)*size, "read the SPIR-V");
  fclose(text);
  fclose(spirv);
  return words;
}

static void prepare(vir_device *device, vir_module *module, void **code) {
  const opencl_device *d = (opencl_device *)device;
  size_t size = 0;
  const void *words = emit(&size, module, d->target);
  vir_run_pipeline(module, d->target);
  cl_int status = 0;
  *code = clCreateProgramWithIL(d->context, words, size, &status);
  check(status, "clCreateProgramWithIL");
  status = clBuildProgram(*code, 1, &d->id, "-cl-fp32-correctly-rounded-divide-sqrt", NULL, NULL);
  char log[1 << 14];
  if (status && !clGetProgramBuildInfo(*code, d->id, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL))
    fputs(log, stderr);
  check(status, "clBuildProgram");
}

/* Launching */

/* The host's bytes for a binding. Scratch memory has none. */
static vir_argument bytes_of(const vir_launch *launch, const vir_spirv_kernel *layout, vir_spirv_binding binding,
                             vir_argument trap_record) {
  if (binding.kind == VIR_SPIRV_SCRATCH)
    return (vir_argument){NULL,
                          (size_t)layout->scratch_size * launch->groups[0] * launch->groups[1] * launch->groups[2]};
  return binding.kind == VIR_SPIRV_TRAP_RECORD ? trap_record : launch->arguments[binding.parameter];
}

static cl_mem upload(const opencl_device *d, vir_argument bytes) {
  cl_int status = 0;
  cl_mem buffer = clCreateBuffer(d->context, CL_MEM_READ_WRITE, vir_padded_size(VIR_MAX(bytes.size, 1)), NULL, &status);
  check(status, "clCreateBuffer");
  if (bytes.data && bytes.size)
    CHECK(clEnqueueWriteBuffer(d->queue, buffer, CL_TRUE, 0, bytes.size, bytes.data, 0, NULL, NULL));
  return buffer;
}

static uint64_t value_of(const vir_launch *launch, vir_spirv_field field) {
  if (field.kind == VIR_SPIRV_GRID_SIZE)
    return launch->grid[field.index];
  vir_argument argument = launch->arguments[field.index];
  if (field.kind == VIR_SPIRV_BUFFER_SIZE)
    return argument.size;
  uint64_t bits = 0;
  memcpy(&bits, argument.data, argument.size);
  return bits;
}

static void enqueue(const opencl_device *d, cl_kernel kernel, const vir_launch *launch) {
  size_t local[3];
  size_t global[3];
  for (int axis = 0; axis < 3; axis++) {
    local[axis] = launch->kernel->workgroup[axis];
    global[axis] = local[axis] * launch->groups[axis];
  }
  CHECK(clEnqueueNDRangeKernel(d->queue, kernel, 3, NULL, global, local, 0, NULL, NULL));
  CHECK(clFinish(d->queue));
}

static void launch_kernel(vir_device *device, void *code, const vir_launch *launch) {
  const opencl_device *d = (opencl_device *)device;
  vir_arena *scratch = &device->context->scratch;
  vir_spirv_kernel layout = vir_lay_out_opencl(scratch, launch->kernel, d->target);
  cl_int status = 0;
  cl_kernel kernel = clCreateKernel(code, vir_kernel_symbol(launch->kernel), &status);
  check(status, "clCreateKernel");

  uint32_t trap[2] = {0};
  vir_argument trap_record = {trap, sizeof trap};
  cl_mem *buffers = VIR_NEW(scratch, cl_mem, layout.binding_count);
  for (size_t i = 0; i < layout.binding_count; i++) {
    buffers[i] = upload(d, bytes_of(launch, &layout, layout.bindings[i], trap_record));
    CHECK(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
  }
  for (size_t i = 0; i < layout.field_count; i++)
    CHECK(clSetKernelArg(kernel, layout.binding_count + i, layout.fields[i].size,
                         &(uint64_t){value_of(launch, layout.fields[i])}));
  enqueue(d, kernel, launch);
  for (size_t i = 0; i < layout.binding_count; i++) {
    vir_argument bytes = bytes_of(launch, &layout, layout.bindings[i], trap_record);
    if (layout.bindings[i].is_written && bytes.data && bytes.size)
      CHECK(clEnqueueReadBuffer(d->queue, buffers[i], CL_TRUE, 0, bytes.size, bytes.data, 0, NULL, NULL));
    CHECK(clReleaseMemObject(buffers[i]));
  }
  CHECK(clReleaseKernel(kernel));
  if (trap[0])
    vir_fail_numbered_trap(launch->source, launch->kernel->module->first, trap[0], trap[1]);
}

/* The device */

static void release(void *code) { CHECK(clReleaseProgram(code)); }

static void close_device(vir_device *device) {
  opencl_device *d = (opencl_device *)device;
  CHECK(clReleaseCommandQueue(d->queue));
  CHECK(clReleaseContext(d->context));
  free(d);
}

vir_status vir_device_open_cpu(vir_device **out, vir_context *context, const vir_cpu_options *options) {
  opencl_device *d = malloc(sizeof *d);
  require(d, "allocate the device");
  *d = (opencl_device){.base = {context, prepare, launch_kernel, release, close_device, .queue = &vir_host_queue},
                       .target = options->target};
  require(d->target || vir_target_parse(&d->target, context, DEFAULT_TARGET) == VIR_OK, "parse the target");
  cl_platform_id platform = NULL;
  cl_int status = 0;
  CHECK(clGetPlatformIDs(1, &platform, NULL));
  CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &d->id, NULL));
  d->context = clCreateContext(NULL, 1, &d->id, NULL, NULL, &status);
  check(status, "clCreateContext");
  d->queue = clCreateCommandQueueWithProperties(d->context, d->id, NULL, &status);
  check(status, "clCreateCommandQueueWithProperties");
  *out = &d->base;
  return VIR_OK;
}
