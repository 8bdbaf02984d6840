/* Gives a kernel whole, aligned words for each argument that it reaches by words. */
#ifndef VIR_RUNTIME_PADDING_H
#define VIR_RUNTIME_PADDING_H

#include "runtime/device.h"

/* Sets `words` in the parameters of a module that is ready to run. */
void vir_find_padded_params(vir_module *module);

/* Launches on copies of the arguments that do not meet their vir_word_need. Their sizes stay exact. */
void vir_launch_padded(vir_device *device, void *code, const vir_launch *launch);

#endif
