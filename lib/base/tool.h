/* tool.h - how a command speaks to its user. Standard output is for results alone. */
#pragma once

#include "lib/base/error.h"

/* Prints "WARNING: " and one line on standard error. */
void tool_warn(const char *format, ...) PRINTF_LIKE(1, 2);

/* Prints "ERROR: " and the message on standard error. Returns the exit status for a failure. */
int tool_fail(const struct error *error);

/* Returns `status`, or a failure if standard output could not be written. */
int tool_finish(int status);
