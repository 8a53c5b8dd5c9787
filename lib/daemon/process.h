/* process.h - starting Kuntur's own programs, and making sure that none of a family is left. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "lib/base/error.h"

/* Starts the program of that name beside this one, with its signals blocked. Its descriptor i is
 * `fds[i]`, or /dev/null if that is negative, and it gets no others. */
pid_t process_start(const char *program, const int *fds, size_t count, bool leads_session,
                    struct error *error);

/* "exited with status 1" or "was killed by SIGSEGV". The caller frees it. */
char *process_describe_end(int wait_status);

/* A shadow or a starter whose job has run this long will have little more to do. */
enum {
    SETTLED_RUN_MS = 300
};

/* Gives the kernel back what has been freed. It has the form of a timer's callback. */
void process_trim(void *unused);

/* Uses up the gaps in the heap for good. What a fork allocates then lies together, and is not
 * strewn over pages that it could have shared. */
void process_plug_heap(void);

/* Makes this process the parent of every descendant whose own parent dies. */
void process_adopt_orphans(void);

typedef bool process_known_fn(pid_t pid, void *context);

/* Kills every child that `is_known` (which may be NULL) does not vouch for, and returns how many.
 * Their children then become ours, so call it again after reaping them, until it returns 0. A child
 * keeps its pid until we reap it, so no stranger can be hit. */
size_t process_kill_strays(process_known_fn *is_known, void *context);
