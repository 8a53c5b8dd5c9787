/* kernel_file.h - the small text files of /proc and of cgroups. Any of them may be gone. */
#pragma once

#include <stdint.h>

#include "lib/base/buffer.h"

/* Puts the file in `text`, and returns that as a string: an empty one if it cannot be read. */
const char *kernel_read(int folder_fd, const char *name, struct buffer *text);

/* The number with which a file begins, or 0. */
int64_t kernel_read_number(int folder_fd, const char *name);

/* The number after `key` on the line that begins with it, or 0. A key includes its separator. */
int64_t kernel_field(const char *text, const char *key);

/* Returns -1 with errno set if the kernel refuses. */
int kernel_write(int folder_fd, const char *name, const char *format, ...) PRINTF_LIKE(3, 4);

int kernel_open_folder(int folder_fd, const char *name);
