#include "lib/macro/reader.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/macro/expand.h"
#include "lib/macro/internal.h"

enum {
    IF_DEPTH_LIMIT = 64,
    SOURCE_DEPTH_LIMIT = 20,
    NESTED_SOURCE_LIMIT = 100000,
};

/* An `if` whose `endif` has not come yet. */
struct branching {
    int line;
    bool is_active;  /* the lines that are being read count */
    bool is_settled; /* no later branch can be taken */
    bool has_else;
};

struct macro_reader {
    struct macro_table *table;
    struct lines *lines;
    struct macro_origin origin; /* of the statement in hand */
    struct branching branchings[IF_DEPTH_LIMIT];
    size_t depth;
    struct error *error;
};

#define REFUSE(reader, ...)                                                                        \
    (error_set((reader)->error, __VA_ARGS__), macro_blame(&(reader)->origin, (reader)->error))

/* Reads the next line that is no comment, trimmed and joined with those that continue it. Returns
 * the number of its first line, 0 at the end, or -1. */
static int next_statement(struct macro_reader *reader, struct buffer *statement)
{
    char *line = NULL;
    int first = 0;
    int status = 0;

    buffer_truncate(statement, 0);
    while ((status = lines_next(reader->lines, &line, reader->error)) > 0) {
        line = text_trim(line);
        if (*line == '#' || (*line == '\0' && first == 0)) {
            continue;
        }

        const size_t length = strlen(line);
        const bool continues = length > 0 && line[length - 1] == '\\';

        first = first > 0 ? first : lines_number(reader->lines);
        buffer_add(statement, line, length - continues);
        if (statement->length > LINE_LIMIT) {
            return error_set(
                reader->error,
                "%s, line %d: the continued line is longer than the limit of %zu bytes",
                lines_name(reader->lines), first, LINE_LIMIT);
        }
        if (!continues) {
            break;
        }
    }
    if (statement->length > 0) {
        (void)text_trim(statement->data);
        buffer_truncate(statement, strlen(statement->data));
    }
    return status < 0 ? -1 : first;
}

static bool is_active(const struct macro_reader *reader)
{
    return reader->depth == 0 || reader->branchings[reader->depth - 1].is_active;
}

/* References in the name are expanded at once, as in $(LOCALNAME).LOG = ... */
static int assign_to_computed(struct macro_reader *reader, const char *written, const char *value)
{
    AUTO_BUFFER expanded = { 0 };

    if (macro_expand(reader->table, written, &reader->origin, &expanded, NULL, reader->error) < 0) {
        return -1;
    }

    const char *name = buffer_text(&expanded);
    const char *bare = name + (*written == '+');

    if (*bare == '\0' || bare[macro_name_length(bare)] != '\0') {
        return REFUSE(reader,
                      "%.80s stands for \"%.80s\", which is not a name; give its macros values "
                      "of letters, digits, _ and . above this line",
                      written, name);
    }
    return macro_define(reader->table, name, value, &reader->origin, reader->error);
}

static int assign(struct macro_reader *reader, const char *name, const char *value)
{
    if (!is_active(reader)) {
        return 0;
    }
    if (strchr(name, '$') != NULL) {
        return assign_to_computed(reader, name, value);
    }
    return macro_define(reader->table, name, value, &reader->origin, reader->error);
}

static int read_block(struct macro_reader *reader, const char *name, const char *tag)
{
    AUTO_BUFFER value = { 0 };
    AUTO_BUFFER line = { 0 };
    int number = 0;

    if (*tag == '\0') {
        return REFUSE(reader, "`@=` needs a tag: write `%s @=end`, and close it with `@end`", name);
    }
    /* A value past the limit is refused as it is assigned. */
    while (value.length <= MACRO_VALUE_LIMIT && (number = next_statement(reader, &line)) > 0) {
        const char *text = buffer_text(&line);

        if (*text == '@' && text_equal(text + 1, tag)) {
            break;
        }
        buffer_printf(&value, "%s%s", value.length > 0 ? "\n" : "", text);
    }
    if (number == 0) {
        return REFUSE(reader, "the value of %s never ends; close it with a line `@%s`", name, tag);
    }
    return number < 0 ? -1 : assign(reader, name, buffer_text(&value));
}

/* Takes the innermost `if`'s next branch, if no earlier one was taken and `condition` holds. */
static int try_branch(struct macro_reader *reader, const char *condition)
{
    struct branching *branching = &reader->branchings[reader->depth - 1];

    branching->is_active = false;
    if (!branching->is_settled && condition_decide(reader->table, condition, &reader->origin,
                                                   &branching->is_active, reader->error) < 0) {
        return -1;
    }
    branching->is_settled |= branching->is_active;
    return 0;
}

static int read_if(struct macro_reader *reader, const char *condition)
{
    const struct branching branching = { .line = reader->origin.line,
                                         .is_settled = !is_active(reader) };

    if (reader->depth == IF_DEPTH_LIMIT) {
        return REFUSE(reader, "`if` is nested deeper than the limit of %d", IF_DEPTH_LIMIT);
    }
    reader->branchings[reader->depth++] = branching;
    return try_branch(reader, condition);
}

static int read_elif(struct macro_reader *reader, const char *condition)
{
    if (reader->depth == 0) {
        return REFUSE(reader, "this branch has no `if` before it");
    }

    const struct branching *branching = &reader->branchings[reader->depth - 1];

    if (branching->has_else) {
        return REFUSE(reader, "the `if` of line %d has had its `else`; an `endif` has to come next",
                      branching->line);
    }
    return try_branch(reader, condition);
}

static int read_else(struct macro_reader *reader, const char *rest)
{
    const char *condition = after_word(rest, "if");

    if (condition != NULL) {
        return read_elif(reader, condition);
    }
    if (*rest != '\0' && *rest != '#') {
        return REFUSE(reader, "`else` stands on a line by itself");
    }
    if (read_elif(reader, "true") < 0) {
        return -1;
    }
    reader->branchings[reader->depth - 1].has_else = true;
    return 0;
}

static int read_endif(struct macro_reader *reader, const char *rest)
{
    if (reader->depth == 0) {
        return REFUSE(reader, "this `endif` has no `if` before it");
    }
    if (*rest != '\0' && *rest != '#') {
        return REFUSE(reader, "`endif` stands on a line by itself");
    }
    reader->depth--;
    return 0;
}

static void warn(struct macro_table *table, const char *text, const struct macro_origin *origin)
{
    AUTO_FREE char *place = macro_origin_text(origin);
    AUTO_FREE char *message = xasprintf("%s: %s", place, text);

    if (table->dialect->warn != NULL) {
        table->dialect->warn(message, table->context);
    }
}

static int warning_carry_out(struct macro_table *table, const char *options, const char *text,
                             const struct macro_origin *origin, struct error *error)
{
    AUTO_BUFFER message = { 0 };

    (void)options;
    if (macro_expand(table, text, origin, &message, NULL, error) < 0) {
        return -1;
    }
    warn(table, buffer_text(&message), origin);
    return 0;
}

static int error_carry_out(struct macro_table *table, const char *options, const char *text,
                           const struct macro_origin *origin, struct error *error)
{
    AUTO_BUFFER message = { 0 };

    (void)options;
    if (macro_expand(table, text, origin, &message, NULL, error) < 0) {
        return -1;
    }
    error_set(error, "%s", message.length > 0 ? message.data : "the file says `error`");
    return macro_blame(origin, error);
}

/* Lines that choose which others count. */
static const struct {
    const char *word;
    int (*read)(struct macro_reader *reader, const char *rest);
} branch_words[] = {
    { "if", read_if },
    { "elif", read_elif },
    { "else", read_else },
    { "endif", read_endif },
};

/* Lines of the form `WORD options : text`. */
static const struct {
    const char *word;
    int (*carry_out)(struct macro_table *table, const char *options, const char *text,
                     const struct macro_origin *origin, struct error *error);
} directives[] = {
    { "include", include_carry_out },
    { "use", use_carry_out },
    { "warning", warning_carry_out },
    { "error", error_carry_out },
};

/* Returns 1 if the line was one of `directives`, 0 if not, or -1. */
static int read_directive(struct macro_reader *reader, const char *line)
{
    for (size_t i = 0; i < COUNT_OF(directives); i++) {
        const char *rest = after_word(line + (*line == '@'), directives[i].word);
        const char *colon = rest ? find_outside_brackets(rest, ':') : "";

        if (*colon == ':') {
            AUTO_FREE char *options = xstrndup(rest, colon - rest);
            const int status =
                directives[i].carry_out(reader->table, text_trim(options), skip_blanks(colon + 1),
                                        &reader->origin, reader->error);

            return status < 0 ? -1 : 1;
        }
    }
    return 0;
}

static int refuse_stray(struct macro_reader *reader, const char *line, const char *name)
{
    const char *equals = strchr(line, '=');

    for (size_t i = 0; i < COUNT_OF(directives); i++) {
        if (equals == NULL && text_equal_nocase(name, directives[i].word)) {
            return REFUSE(reader, "\"%.80s\" lacks a colon or an equals sign", line);
        }
    }
    if (equals != NULL && equals - line <= 80) {
        AUTO_FREE char *left = xstrndup(line, equals - line);

        return REFUSE(reader,
                      "\"%s\" is not a name; use only letters, digits, _ and . before the =",
                      text_trim(left));
    }
    return REFUSE(reader, "cannot read \"%.80s\"; write NAME = value, or start a comment with #",
                  line);
}

/* A line that counts, and is neither an assignment nor a branch. `rest` follows its first word. */
static int read_other(struct macro_reader *reader, const char *line, const char *name,
                      const char *rest)
{
    const struct macro_dialect *dialect = reader->table->dialect;
    int taken = read_directive(reader, line);

    if (taken == 0 && dialect->statement != NULL) {
        taken = dialect->statement(reader, line, reader->table->context, reader->error);
    }
    if (taken != 0) {
        return taken < 0 ? -1 : 0;
    }
    if (dialect->has_old_forms && *line == '[' && strchr(line, '=') == NULL) {
        return 0;
    }
    if (dialect->has_old_forms && *name != '\0' && *rest == ':') {
        warn(reader->table, "assigning with a colon is obsolete; write NAME = value",
             &reader->origin);
        return assign(reader, name, skip_blanks(rest + 1));
    }
    return refuse_stray(reader, line, name);
}

/* Past the characters of a name, and any references among them. */
static const char *past_written_name(const char *text)
{
    const char *end = text + strlen(text);

    for (;;) {
        text += macro_name_length(text);

        const char *open = *text == '$' ? text + 1 + macro_name_length(text + 1) : "";
        const char *close = *open == '(' ? closing_parenthesis(open, end) : NULL;

        if (close == NULL) {
            return text;
        }
        text = close + 1;
    }
}

/* Returns 1 if the line was an assignment, 0 if not, or -1. */
static int read_assignment(struct macro_reader *reader, const char *line)
{
    const char *start = line + (*line == '+' && reader->table->dialect->has_attributes);
    const char *end = past_written_name(start);
    const char *sign = skip_blanks(end);

    if (end == start || (*sign != '=' && text_after(sign, "@=") == NULL)) {
        return 0;
    }

    AUTO_FREE char *name = xstrndup(line, end - line);
    const int status = *sign == '=' ? assign(reader, name, skip_blanks(sign + 1))
                                    : read_block(reader, name, skip_blanks(sign + 2));

    return status < 0 ? -1 : 1;
}

static int read_statement(struct macro_reader *reader, const char *line)
{
    const int taken = read_assignment(reader, line);

    if (taken != 0) {
        return taken < 0 ? -1 : 0;
    }

    AUTO_FREE char *name = xstrndup(line, macro_name_length(line));
    const char *rest = skip_blanks(line + strlen(name));

    for (size_t i = 0; i < COUNT_OF(branch_words); i++) {
        if (text_equal_nocase(name, branch_words[i].word)) {
            return branch_words[i].read(reader, rest);
        }
    }
    return is_active(reader) && *line != '\0' ? read_other(reader, line, name, rest) : 0;
}

static int read_all(struct macro_reader *reader)
{
    AUTO_BUFFER statement = { 0 };
    int number = 0;

    while ((number = next_statement(reader, &statement)) > 0) {
        if (reader->origin.template == NULL) {
            reader->origin.line = number;
        }
        if (read_statement(reader, buffer_text(&statement)) < 0) {
            return -1;
        }
    }
    if (number == 0 && reader->depth > 0) {
        reader->origin.line = reader->branchings[reader->depth - 1].line;
        return REFUSE(reader, "this `if` has no `endif`");
    }
    return number;
}

int reader_read_nested(struct macro_table *table, struct lines *lines,
                       const struct macro_origin *origin, struct error *error)
{
    struct macro_reader reader = { .table = table, .lines = lines, .error = error };

    if (table->open_sources == SOURCE_DEPTH_LIMIT) {
        error_set(error,
                  "`include` and `use` are nested deeper than the limit of %d; "
                  "does %s include itself?",
                  SOURCE_DEPTH_LIMIT, lines_name(lines));
        return macro_blame(origin, error);
    }
    if (origin != NULL && ++table->nested_sources > NESTED_SOURCE_LIMIT) {
        error_set(error, "`include` and `use` occur more often than the limit of %d",
                  NESTED_SOURCE_LIMIT);
        return macro_blame(origin, error);
    }
    if (origin != NULL && origin->template != NULL) {
        reader.origin = *origin;
    } else {
        reader.origin.file = macro_table_keep(table, lines_name(lines));
    }
    table->open_sources++;

    const int status = read_all(&reader);

    table->open_sources--;
    return status;
}

int macro_read(struct macro_table *table, struct lines *lines, struct error *error)
{
    return reader_read_nested(table, lines, NULL, error);
}

int macro_read_text(struct macro_table *table, const char *text, const char *name,
                    struct error *error)
{
    AUTO(lines) *lines = lines_open_text(text, strlen(text), name);

    return macro_read(table, lines, error);
}

struct macro_origin macro_reader_origin(const struct macro_reader *reader)
{
    return reader->origin;
}

struct lines *macro_reader_lines(struct macro_reader *reader)
{
    return reader->lines;
}
