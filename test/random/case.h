/* Writes a trial as a folder that vyre-oracle replays. */
#ifndef VIR_TEST_RANDOM_CASE_H
#define VIR_TEST_RANDOM_CASE_H

#include "trial.h"

/* Makes FOLDER/SEED. `wire` is the file's bytes, and `module` what they read as. */
bool write_case(const char *folder, const trial *t, vir_argument wire, const vir_module *module);

#endif
