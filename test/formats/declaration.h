#ifndef VIR_TEST_FORMATS_DECLARATION_H
#define VIR_TEST_FORMATS_DECLARATION_H

#include "dice.h"

/* The text of a format file. The caller frees it. */
char *random_declaration(dice *d);

#endif
