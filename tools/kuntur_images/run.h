/* run.h - running a runtime to its end. */
#pragma once

#include "lib/base/array.h"
#include "lib/base/error.h"

/* It keeps its own files in `folder`. Fails, with what it said, unless it exits with `wanted`. Its
 * standard output goes to `output_fd`, or with -1 counts as a complaint. */
int run_runtime(struct strings *words, const char *folder, int wanted, int output_fd,
                struct error *error);

/* The same for Apptainer with these arguments, of which the last is NULL. */
int run_apptainer(const char *apptainer, const char *folder, const char *const *arguments,
                  struct error *error);

/* Has it copy the files of a SIF image to `folder`/IMAGE_ROOT. */
int unpack_sif(const char *apptainer, const char *sif, const char *folder, struct error *error);
