/* outside_program.h - starting a program on a user's behalf, such as a plug-in or sendmail. */
#pragma once

#include <sys/types.h>

#include "lib/base/array.h"

/* Adds the variables of this process that such a program may see: those for finding programs, the
 * locale and the network. Whatever else the daemons were started with may be secret. */
void outside_program_environment(struct strings *environment);

/* Starts `arguments[0]` in a session of its own, with every signal as usual. Its standard streams
 * are `fds`, which are above those or -1 for /dev/null, and it gets no others. Returns -1 with
 * errno set on failure. It is safe in any thread. */
pid_t outside_program_start(char *const *arguments, char *const *environment, const int fds[3]);
