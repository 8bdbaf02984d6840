/* Gives a kernel whole, aligned words for each argument that it reaches by words. */
#ifndef VIR_RUNTIME_COPIES_H
#define VIR_RUNTIME_COPIES_H

#include "runtime/device.h"

/* Sets `words` in the parameters of a module that is ready to run. */
void vir_set_word_needs(vir_module *module);

/* Launches on copies of the arguments that do not meet their vir_word_need. Their sizes stay exact. */
void vir_launch_on_whole_words(vir_device *device, void *code, const vir_launch *launch);

#endif
