/* interruption.h - the signals that ask condor_run to stop.
 *
 * The first is noted, and interrupts whatever call waits. A second one, or a stop that takes too
 * long, ends the program there and then, and the janitor does what is left. */
#pragma once

#include "lib/base/error.h"

/* Those that are ignored, as under nohup, stay so. */
int interruptions_catch(struct error *error);

/* The signal, or 0. */
int interruption(void);
/* Readable from the first one on. */
int interruption_fd(void);
/* As if that signal had come first. */
void interrupt(int number);

/* Ends the program by that signal, with no core dump. */
_Noreturn void die_of(int number);
