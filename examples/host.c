/* A whole host: compiles a kernel for this CPU, and runs it on the caller's arrays. */
#include <stdio.h>
#include <string.h>
#include <vir/vir.h>

static const char source[] = "kernel @hypot(%x: in f32[], %y: in f32[], %out: out f32[]) workgroup(64) {\n"
                             "  %i = global_id.x\n"
                             "  %a = load %x[%i]\n"
                             "  %b = load %y[%i]\n"
                             "  %aa = mul %a, %a\n"
                             "  %sum = fma %b, %b, %aa\n"
                             "  %root = sqrt %sum\n"
                             "  store %out[%i], %root\n"
                             "}\n";

static void report(const vir_diagnostic *diagnostic, void *stream) { fputs(diagnostic->rendered, stream); }

int main(void) {
  float x[] = {3, 5, 8};
  float y[] = {4, 12, 15};
  float out[3] = {0};
  vir_argument arguments[] = {{x, sizeof x}, {y, sizeof y}, {out, sizeof out}};

  /* Each call that fails has told the handler why. */
  vir_context *context = vir_context_create(report, stderr);
  vir_module *module = NULL;
  vir_device *device = NULL;
  vir_executable *executable = NULL;
  vir_status status = vir_module_read(&module, context, source, strlen(source), NULL);
  if (status == VIR_OK)
    status = vir_device_open_cpu(&device, context, NULL);
  if (status == VIR_OK)
    status = vir_compile(&executable, device, module, "hypot");
  if (status == VIR_OK)
    status = vir_run(executable, arguments, 3, NULL);
  if (status == VIR_OK)
    printf("%g %g %g\n", out[0], out[1], out[2]);

  vir_executable_free(executable);
  vir_device_free(device);
  vir_module_free(module);
  vir_context_free(context);
  return status != VIR_OK;
}
