/* include.c - `include [ifexist] [command [into FILE]] : TARGET`. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/macro/expand.h"
#include "lib/macro/internal.h"
#include "lib/macro/reader.h"

struct inclusion {
    bool is_optional;
    bool is_command;
    const char *cache; /* where a command's output is kept, or NULL */
    const char *target;
};

/* Cuts up both texts, into which the result points. */
static int read_inclusion(char *options, char *target, struct inclusion *inclusion,
                          struct error *error)
{
    const char *at = text_trim(options);
    const char *rest = NULL;

    if ((rest = after_word(at, "ifexist")) || (rest = after_word(at, "ifexists"))) {
        inclusion->is_optional = true;
        at = rest;
    }
    if ((rest = after_word(at, "command")) || (rest = after_word(at, "output"))) {
        inclusion->is_command = true;
        inclusion->cache = after_word(rest, "into");
        at = inclusion->cache && *inclusion->cache ? "" : rest;
    }
    if (*at != '\0') {
        return error_set(error, "write `include [ifexist] [command [into FILE]] : TARGET`");
    }
    target = text_trim(target);

    char *bar = strrchr(target, '|');

    if (bar != NULL && bar[1] == '\0') {
        inclusion->is_command = true;
        *bar = '\0';
    }
    inclusion->target = text_trim(target);
    return 0;
}

/* Runs the command to its end, so that nothing is acted on if it fails. */
static int capture(const char *command, struct buffer *output, struct error *error)
{
    AUTO(lines) *lines = lines_open_command(command, error);
    char *line = NULL;
    int status = -1;

    while (lines != NULL && (status = lines_next(lines, &line, error)) > 0) {
        buffer_printf(output, "%s\n", line);
        if (output->length > MACRO_VALUE_LIMIT) {
            return error_set(error, "%s is longer than the limit of %zu bytes", lines_name(lines),
                             MACRO_VALUE_LIMIT);
        }
    }
    return status;
}

static struct lines *open_file(struct macro_table *table, const char *path, struct error *error)
{
    AUTO(lines) *lines = lines_open_file(path, error);

    if (lines != NULL && table->dialect->admit_file != NULL &&
        table->dialect->admit_file(path, lines_fd(lines), table->context, error) < 0) {
        return NULL;
    }
    return TAKE(lines);
}

/* Leaves `*lines` NULL if something optional is not there. */
static int open_inclusion(struct macro_table *table, const struct inclusion *inclusion,
                          struct lines **lines, struct error *error)
{
    const char *path = inclusion->is_command ? inclusion->cache : inclusion->target;

    if (inclusion->is_command && (path == NULL || access(path, F_OK) < 0)) {
        AUTO_FREE char *name = xasprintf("the output of `%s`", inclusion->target);
        AUTO_BUFFER output = { 0 };

        if (capture(inclusion->target, &output, error) < 0) {
            return inclusion->is_optional ? 0 : -1;
        }
        if (path == NULL) {
            *lines = lines_open_text(buffer_text(&output), output.length, name);
            return 0;
        }
        if (file_replace(path, buffer_text(&output), output.length, 0644, error) < 0) {
            return -1;
        }
    }
    *lines = open_file(table, path, error);
    if (*lines != NULL) {
        return 0;
    }
    return inclusion->is_optional && (error->number == ENOENT || error->number == ENOTDIR) ? 0 : -1;
}

int include_carry_out(struct macro_table *table, const char *options, const char *target,
                      const struct macro_origin *origin, struct error *error)
{
    AUTO_BUFFER before = { 0 };
    AUTO_BUFFER after = { 0 };

    if (table->dialect->is_sealed) {
        error_set(error, "`include` is not allowed here");
        return macro_blame(origin, error);
    }
    if (macro_expand(table, options, origin, &before, NULL, error) < 0 ||
        macro_expand(table, target, origin, &after, NULL, error) < 0) {
        return -1;
    }

    AUTO_FREE char *option_text = buffer_take(&before);
    AUTO_FREE char *target_text = buffer_take(&after);
    AUTO(lines) *lines = NULL;
    struct inclusion inclusion = { 0 };
    const struct macro_origin includer = { .file = origin->file, .line = origin->line };

    if (read_inclusion(option_text, target_text, &inclusion, error) < 0 ||
        open_inclusion(table, &inclusion, &lines, error) < 0) {
        return macro_blame(origin, error);
    }
    return lines ? reader_read_nested(table, lines, &includer, error) : 0;
}

int macro_read_file(struct macro_table *table, const char *path, struct error *error)
{
    AUTO(lines) *lines = open_file(table, path, error);

    return lines ? macro_read(table, lines, error) : -1;
}

int macro_read_command(struct macro_table *table, const char *command, struct error *error)
{
    const struct inclusion inclusion = { .is_command = true, .target = command };
    AUTO(lines) *lines = NULL;

    return open_inclusion(table, &inclusion, &lines, error) < 0 ? -1
                                                                : macro_read(table, lines, error);
}
