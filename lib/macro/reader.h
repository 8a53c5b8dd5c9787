/* reader.h - reads the statements that configuration and submit files share into a macro table.
 *
 * They are assignments, `@=` blocks, comments, continued lines, `if`, `elif`, `else`, `endif`,
 * `include`, `use`, `warning` and `error`. Any other line goes to the dialect's `statement`. Errors
 * start with their file and line. After one, the table holds what came before it. */
#pragma once

#include "lib/macro/lines.h"
#include "lib/macro/table.h"

/* Reads all that is left of `lines`. A dialect's `statement` may itself call any of these. */
int macro_read(struct macro_table *table, struct lines *lines, struct error *error);
int macro_read_file(struct macro_table *table, const char *path, struct error *error);
/* Runs a command as lines_open_command does, and reads its output if it succeeds. */
int macro_read_command(struct macro_table *table, const char *command, struct error *error);
/* `name` is for messages, such as "-append". */
int macro_read_text(struct macro_table *table, const char *text, const char *name,
                    struct error *error);

/* For a `statement` hook: where its statement starts. The strings last as long as the table. */
struct macro_origin macro_reader_origin(const struct macro_reader *reader);

/* For a `statement` hook: the lines after its statement, raw. Those that it takes with lines_next
 * are not read as statements. The statement's own text stays valid meanwhile. */
struct lines *macro_reader_lines(struct macro_reader *reader);
