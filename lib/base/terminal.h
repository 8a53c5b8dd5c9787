/* terminal.h - what may be drawn on a descriptor. */
#pragma once

#include <stdbool.h>

struct terminal_size {
    int columns;
    int rows;
};

/* True if colour and animation are welcome there: it is a terminal that is not dumb, and NO_COLOR
 * is unset or empty. */
bool terminal_is_lively(int fd);

/* True if it is our terminal, and the shell has given it to another job. A signal handler may
 * ask. */
bool terminal_is_lent(int fd);

/* True if the user's locale is one of UTF-8. */
bool terminal_has_unicode(void);

/* 80 by 24 for anything that has no size. */
struct terminal_size terminal_size(int fd);
