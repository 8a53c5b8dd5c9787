/* screen.h - standard output as a place where one frame replaces another, and the keyboard.
 *
 * Frames are drawn where the cursor is, so the last one stays in view. */
#pragma once

#include <stdbool.h>

#include "lib/base/buffer.h"

/* A signal that ends the program restores the terminal. It is then a success if `stops_quietly`. */
void screen_open(bool refreshes, bool reads_keys, bool stops_quietly);
void screen_close(void);

/* `frame` is whole lines. Without refreshing, it goes below the last. */
void screen_show(const struct buffer *frame);
/* Erases a frame that would be replaced, so that other text can take its place. */
void screen_clear(void);

/* Waits until `fd` (which may be -1) is readable, the window changes, or the time (-1 for none) is
 * up. Returns true if a key was pressed instead. */
bool screen_wait(int fd, int timeout_ms);
