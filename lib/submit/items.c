#include "lib/submit/items.h"

#include <glob.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/base/text.h"

#define BLANKS " \t"
#define UNIT_SEPARATOR "\x1f"

struct items {
    const struct queue_statement *statement;
    struct macro_origin origin; /* of the statement */
    struct macro_origin row;    /* of the line read last */
    struct lines *own_lines;
    struct lines *lines; /* what is still to be read, or NULL */
    struct slice slice;  /* counted from the start */
    struct strings ready;
    size_t taken; /* of those ready */
    int64_t index;
    struct map matched;
};

static int add_matches(struct items *items, const char *pattern, struct error *error)
{
    const enum queue_source source = items->statement->source;
    glob_t found = { 0 };
    const int status = glob(pattern, GLOB_MARK, NULL, &found);

    for (size_t i = 0; status == 0 && i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        const bool is_folder = path[strlen(path) - 1] == '/';

        if (source != (is_folder ? QUEUE_MATCHING_FILES : QUEUE_MATCHING_FOLDERS) &&
            map_put(&items->matched, path, items) == NULL) {
            strings_add(&items->ready, path);
        }
    }
    globfree(&found);
    if (status != 0 && status != GLOB_NOMATCH) {
        error_set(error, "cannot list the files that match %s", pattern);
        return macro_blame(&items->row, error);
    }
    return 0;
}

/* Adds the items that one trimmed line stands for. */
static int add_line(struct items *items, const char *line, struct error *error)
{
    AUTO_STRINGS patterns = { 0 };

    if (items->statement->source == QUEUE_FROM) {
        /* A spreadsheet saves a blank row as its commas. */
        if (line[strspn(line, BLANKS ",")] != '\0') {
            strings_add(&items->ready, line);
        }
        return 0;
    }
    text_split(line, LIST_SEPARATORS,
               items->statement->source == QUEUE_IN ? &items->ready : &patterns);
    ARRAY_FOREACH(pattern, &patterns) {
        if (add_matches(items, *pattern, error) < 0) {
            return -1;
        }
    }
    return 0;
}

static int read_line(struct items *items, struct error *error)
{
    const bool is_inline = items->statement->is_open;
    char *line = NULL;
    const int status = lines_next(items->lines, &line, error);

    if (status < 0) {
        return is_inline ? -1 : macro_blame(&items->origin, error);
    }
    if (status == 0) {
        items->lines = NULL;
        if (is_inline) {
            error_set(error, "the list of items is never closed; end it with a line that holds )");
            return macro_blame(&items->origin, error);
        }
        return 0;
    }
    items->row.file = lines_name(items->lines);
    items->row.line = lines_number(items->lines);
    line = text_trim(line);
    if (is_inline && *line == ')') {
        items->lines = NULL;
        return 0;
    }
    return is_inline && *line == '#' ? 0 : add_line(items, line, error);
}

static struct lines *open_source(const char *text, struct error *error)
{
    const size_t length = strlen(text);

    if (text[length - 1] == '|') {
        AUTO_FREE char *command = xstrndup(text, length - 1);

        return lines_open_command(text_trim(command), error);
    }
    if (text_equal(text, "-")) {
        return lines_open_fd(STDIN_FILENO, "standard input");
    }
    return lines_open_file(text, error);
}

static int open_lines(struct items *items, struct lines *below, struct error *error)
{
    const struct queue_statement *statement = items->statement;

    if (statement->source == QUEUE_NO_ITEMS) {
        strings_add(&items->ready, "");
        return 0;
    }
    if (statement->source == QUEUE_FROM && !statement->is_enclosed) {
        items->lines = items->own_lines = open_source(statement->items, error);
        if (items->lines == NULL) {
            error_prefix(error, "cannot get the items of the queue statement");
            return macro_blame(&items->origin, error);
        }
        return 0;
    }
    if (statement->is_open && below == NULL) {
        error_set(error, "the list of items is never closed; end it with )");
        return macro_blame(&items->origin, error);
    }
    items->lines = statement->is_open ? below : NULL;
    return statement->is_open && *statement->items == '#'
               ? 0
               : add_line(items, statement->items, error);
}

static int count_from_start(struct items *items, struct error *error)
{
    struct slice *slice = &items->slice;

    if (slice->start >= 0 && slice->end >= 0) {
        return 0;
    }
    while (items->lines != NULL) {
        if (read_line(items, error) < 0) {
            return -1;
        }
    }

    const int64_t count = (int64_t)items->ready.count;

    slice->start = slice->start < 0 ? MAX(0, count + slice->start) : slice->start;
    slice->end = slice->end < 0 ? count + slice->end : slice->end;
    items->row = items->origin;
    return 0;
}

struct items *items_open(const struct queue_statement *statement, const struct macro_origin *origin,
                         struct lines *below, struct error *error)
{
    AUTO(items) *items = NEW(struct items);

    items->statement = statement;
    items->origin = items->row = *origin;
    items->slice = statement->slice;
    if (open_lines(items, below, error) < 0 || count_from_start(items, error) < 0) {
        return NULL;
    }
    return TAKE(items);
}

static bool is_selected(const struct slice *slice, int64_t index)
{
    return index >= slice->start && index < slice->end && (index - slice->start) % slice->step == 0;
}

int items_next(struct items *items, struct item *item, struct error *error)
{
    for (;;) {
        while (items->taken < items->ready.count) {
            *item = (struct item){ .text = items->ready.items[items->taken++],
                                   .index = items->index++,
                                   .origin = items->row };
            if (is_selected(&items->slice, item->index)) {
                return 1;
            }
        }
        if (items->lines == NULL) {
            return 0;
        }
        strings_release(&items->ready);
        items->taken = 0;
        if (read_line(items, error) < 0) {
            return -1;
        }
    }
}

void items_free(struct items *items)
{
    if (items != NULL) {
        lines_free(items->own_lines);
        strings_release(&items->ready);
        map_release(&items->matched);
        free(items);
    }
}

/* Ends the first field of `row`, and returns where the next starts, or NULL. */
static char *cut_field(char *row)
{
    char *end = row + strcspn(row, BLANKS ",");
    char *next = end + strspn(end, BLANKS);

    if (*end == '\0') {
        return NULL;
    }
    next += *next == ',';
    *end = '\0';
    return next + strspn(next, BLANKS);
}

size_t item_split(char *row, const char **fields, size_t count)
{
    const bool has_units = strstr(row, UNIT_SEPARATOR) != NULL;
    size_t found = 0;

    for (size_t i = 0; i < count; i++) {
        found += row != NULL;
        if (row == NULL) {
            fields[i] = "";
        } else if (has_units) {
            fields[i] = text_trim(strsep(&row, UNIT_SEPARATOR));
        } else {
            fields[i] = row;
            row = i + 1 < count ? cut_field(row) : NULL;
        }
    }
    return found;
}
