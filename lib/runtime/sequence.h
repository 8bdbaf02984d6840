/* Sequences: lists of steps, with the memory for the temporaries of their programs. */
#ifndef VIR_RUNTIME_SEQUENCE_H
#define VIR_RUNTIME_SEQUENCE_H

#include "runtime/executable.h"

struct vir_sequence {
  vir_device *device;
  bool runs_once;  /* So it may be flushed when it grows long. */
  vir_arena arena; /* Holds the steps. */
  VIR_LIST(vir_step) steps;
  void *recording; /* The queue's, of the steps as they are; or NULL. */
  struct vir_pad *pads;
};

void vir_record_step(vir_sequence *sequence, vir_step step);
void vir_record_call(vir_sequence *sequence, void *call); /* Takes a vir_call. */

/* Carries out the steps so far, and forgets them. */
void vir_flush(vir_sequence *sequence);

/* Carries out what `record` adds to a new sequence. */
vir_status vir_do_once(vir_device *device, void (*record)(vir_sequence *sequence, void *data), void *data);

#endif
