/* What the tests of the public API share. Each group of tests is a function that main.c calls by its name. */
#ifndef VIR_TEST_API_H
#define VIR_TEST_API_H

#include "vir/vir.h"

/* Ends the program with a message unless the condition holds. */
#define EXPECT(condition) expect(condition, #condition, __FILE__, __LINE__)
void expect(bool holds, const char *condition, const char *file, int line);

/* Prints to stdout, where FileCheck also finds the diagnostics. */
void print_module(const vir_module *module);

void test_build(vir_context *context);
void test_formats(vir_context *context);
void test_misuse(vir_context *context);
void test_literals(vir_context *context);
void test_model(vir_context *context);
void test_pass(vir_context *context);
void test_read(vir_context *context);
void test_types(vir_context *context);

#endif
