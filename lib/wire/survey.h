/* The first pass over the statements. It checks their grammar, and notes what the second pass must know ahead of time:
 * the buffers of each phase, the variables that each `if` and `loop` assigns, and how async transfers pair up. */
#ifndef VIR_WIRE_SURVEY_H
#define VIR_WIRE_SURVEY_H

#include "wire/file.h"

/* All variables of one name. No two of them are visible at once. */
typedef struct wire_variable {
  const char *name;
  vir_value *value; /* NULL where it is not visible. */
  size_t phase;     /* In which it was declared. */
  bool is_counter;  /* Of a loop. */
  size_t merged_by; /* The number of the last branch that merged it, from 1. */
} wire_variable;

/* An `if` or a `loop`, as its part of the survey's `writes`. */
typedef struct wire_branch {
  size_t first_write, end_write;
} wire_branch;

/* The buffers between which an async transfer copies. Its offset is in the source, unless it is a store. */
typedef struct wire_route {
  const wire_buffer *source, *destination;
  bool is_store;
} wire_route;

typedef struct wire_transfer wire_transfer;

/* A tag of async transfers, in one phase. */
typedef struct wire_channel {
  wire_transfer *open;         /* The last start, until a wait follows it. */
  VIR_LIST(wire_route) routes; /* Of the transfers that are not paired. */
  wire_variable state;         /* Of those: the number of the pending route from 1, the offset and the size. */
} wire_channel;

/* The start of an async transfer. It is paired if a wait in the same arm of control is the next use of its tag, and
 * then a lane needs no state for it. */
struct wire_transfer {
  wire_channel *channel;
  wire_route route;
  bool is_paired;
  uint32_t route_number; /* If it is not paired. */
  size_t arm, write;     /* Where the survey met it. */
  vir_value *offset, *size;
};

/* The statements between two grid syncs. */
typedef struct wire_phase {
  VIR_LIST(wire_buffer *) buffers; /* Those that it names and their companions, in table order. */
  VIR_LIST(wire_transfer *) transfers;
  vir_map channels;
} wire_phase;

typedef struct wire_survey {
  VIR_LIST(wire_phase) phases;
  VIR_LIST(wire_branch) branches;   /* In the order of the file, as the next one is. */
  VIR_LIST(wire_variable *) writes; /* May hold NULL. */
  vir_map variables;
  wire_variable pending; /* How many transfers that are not paired a lane has pending. */
  wire_string first_generator;
  bool has_atomics;
} wire_survey;

/* Fills `survey`, which is all zeros, in scratch memory. */
void vir_wire_survey(wire_survey *survey, const wire_file *file);

#endif
