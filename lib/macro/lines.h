/* lines.h - the lines of a text that a person wrote, however their editor saved it.
 *
 * A leading byte order mark is dropped, a line ends in LF, CRLF or CR, the last needs no end, and
 * a non-breaking space becomes a plain one. A NUL byte is refused. Only one line is held at a time,
 * so a text of any length takes the same memory. */
#pragma once

#include <stdbool.h>

#include "lib/base/error.h"

/* The longest line, in bytes. */
#define LINE_LIMIT ((size_t)16 << 20)
/* The most lines in one text. */
#define LINE_COUNT_LIMIT 100000000

struct lines;

/* The caller owns each of these results. `name` is for messages. */
struct lines *lines_open_file(const char *path, struct error *error);
/* `fd` stays the caller's. */
struct lines *lines_open_fd(int fd, const char *name);
/* The bytes are copied. */
struct lines *lines_open_text(const char *bytes, size_t length, const char *name);
/* The output of a program, found on PATH and run without a shell. Blanks separate the words of
 * `command`, and single or double quotes keep them together. If the program fails, so does the
 * lines_next that reaches the end of its output. */
struct lines *lines_open_command(const char *command, struct error *error);

void lines_free(struct lines *lines);
DEFINE_AUTO(lines, lines_free)

/* Returns 1 and sets `*line`, 0 at the end, or -1. The line has no newline, may be changed in
 * place, and is valid until the next call. */
int lines_next(struct lines *lines, char **line, struct error *error);

/* True if this process has opened a text that it could not read again, such as its standard input.
 * A command can be run again. */
bool lines_have_used_a_stream(void);

/* What is being read, or -1 for a text in memory. */
int lines_fd(const struct lines *lines);
const char *lines_name(const struct lines *lines);
/* The number of the line returned last, counted from 1. */
int lines_number(const struct lines *lines);
