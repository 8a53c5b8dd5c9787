#include "lib/report/print_format.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/report/cell.h"
#include "lib/report/constraint.h"

#define BLANKS " \t"

enum section {
    BEFORE_SELECT,
    IN_COLUMNS,
    IN_ORDER,
    AFTER_ALL,
};

struct parser {
    struct report *report;
    enum section section;
    const char *cursor;   /* in the present line */
    struct strings words; /* owns the words that were read */
};

/* Words */

/* The length of `keyword` if that is the word at `text`, or else 0. */
static size_t keyword_at(const char *text, const char *keyword)
{
    const char *rest = text_after(text, keyword);

    return rest != NULL && (*rest == '\0' || isblank((unsigned char)*rest)) ? rest - text : 0;
}

static void skip(struct parser *parser, size_t length)
{
    parser->cursor += length + strspn(parser->cursor + length, BLANKS);
}

static bool accept(struct parser *parser, const char *keyword)
{
    const size_t length = keyword_at(parser->cursor, keyword);

    skip(parser, length);
    return length > 0;
}

static int refuse_word(const struct parser *parser, struct error *error)
{
    return error_set(error,
                     "\"%.*s\" is no keyword here; keywords are in upper case, and text with "
                     "blanks needs quotes",
                     (int)strcspn(parser->cursor, BLANKS), parser->cursor);
}

/* Reads the word or quoted text that follows `keyword`, and expands its escapes. */
static int read_string(struct parser *parser, const char *keyword, const char **string,
                       struct error *error)
{
    const char *start = parser->cursor;
    const bool is_quoted = *start == '"' || *start == '\'';
    const char *end = is_quoted ? strchr(start + 1, *start) : start + strcspn(start, BLANKS);

    if (*start == '\0') {
        return error_set(error, "%s needs a value", keyword);
    }
    if (end == NULL) {
        return error_set(error, "the quote after %s is not closed", keyword);
    }
    AUTO_FREE char *written = xstrndup(start + is_quoted, end - start - is_quoted);
    char *expanded = expand_escapes(written);

    ARRAY_PUSH(&parser->words, expanded);
    *string = expanded;
    skip(parser, end - start + is_quoted);
    return 0;
}

/* Reads up to the first of the `keywords` that stands outside quotes. */
static const char *read_expression(struct parser *parser, const char *const *keywords)
{
    const char *start = parser->cursor;
    const char *end = start;
    bool is_in_string = false;

    for (bool is_found = false; *end != '\0' && !is_found; end++) {
        if (*end == '"' && !(is_in_string && end[-1] == '\\')) {
            is_in_string = !is_in_string;
        }
        for (size_t i = 0; !is_in_string && isblank((unsigned char)*end) && keywords[i]; i++) {
            is_found |= keyword_at(end + 1, keywords[i]) > 0;
        }
    }
    char *expression = xstrndup(start, end - start);

    ARRAY_PUSH(&parser->words, expression);
    skip(parser, end - start);
    return text_trim(expression);
}

/* The SELECT line */

static int read_separator(struct parser *parser, struct error *error)
{
    static const char *const keywords[] = {
        [RECORD_PREFIX] = "RECORDPREFIX", [RECORD_SUFFIX] = "RECORDSUFFIX",
        [FIELD_PREFIX] = "FIELDPREFIX",   [FIELD_SUFFIX] = "FIELDSUFFIX",
        [LABEL_SUFFIX] = "SEPARATOR",
    };

    for (size_t which = 0; which < COUNT_OF(keywords); which++) {
        const char *text = NULL;

        if (accept(parser, keywords[which])) {
            if (read_string(parser, keywords[which], &text, error) < 0) {
                return -1;
            }
            table_set_separator(&parser->report->table, which, text);
            return 0;
        }
    }
    return refuse_word(parser, error);
}

static int read_select(struct parser *parser, struct error *error)
{
    struct report *report = parser->report;

    parser->section = IN_COLUMNS;
    table_set_plain(&report->table);
    report->is_custom = report->has_title = true;
    report->table.has_headings = report->table.is_for_people = true;
    while (*parser->cursor != '\0') {
        if (accept(parser, "BARE")) {
            report->has_title = report->table.has_headings = report->has_summary = false;
        } else if (accept(parser, "NOTITLE")) {
            report->has_title = false;
        } else if (accept(parser, "NOHEADER")) {
            report->table.has_headings = false;
        } else if (accept(parser, "NOSUMMARY")) {
            report->has_summary = false;
        } else if (accept(parser, "LABEL")) {
            report->table.has_headings = false;
            table_set_separator(&report->table, LABEL_SUFFIX, " = ");
        } else if (accept(parser, "FROM") || accept(parser, "UNIQUE")) {
            return error_set(error, "Kuntur does not have SELECT FROM or SELECT UNIQUE");
        } else if (read_separator(parser, error) < 0) {
            return -1;
        }
    }
    return 0;
}

/* Columns */

/* A column's line, as far as it has been read. */
struct draft {
    struct column_spec spec;
    const char *width;
    bool is_left;
    bool is_right;
};

static const struct {
    const char *keyword;
    bool has_value; /* which sets a string; otherwise the keyword sets a flag */
    size_t field;
} column_keywords[] = {
    { "AS", true, offsetof(struct draft, spec.heading) },
    { "PRINTF", true, offsetof(struct draft, spec.format) },
    { "PRINTAS", true, offsetof(struct draft, spec.renderer) },
    { "OR", true, offsetof(struct draft, spec.absent) },
    { "WIDTH", true, offsetof(struct draft, width) },
    { "LEFT", false, offsetof(struct draft, is_left) },
    { "RIGHT", false, offsetof(struct draft, is_right) },
    { "FIT", false, offsetof(struct draft, spec.shape.fits) },
    { "TRUNCATE", false, offsetof(struct draft, spec.shape.truncates) },
    { "NOPREFIX", false, offsetof(struct draft, spec.shape.has_no_prefix) },
    { "NOSUFFIX", false, offsetof(struct draft, spec.shape.has_no_suffix) },
};

static int read_column_keyword(struct parser *parser, struct draft *draft, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(column_keywords); i++) {
        void *field = (char *)draft + column_keywords[i].field;

        if (!accept(parser, column_keywords[i].keyword)) {
            continue;
        }
        if (column_keywords[i].has_value) {
            return read_string(parser, column_keywords[i].keyword, field, error);
        }
        *(bool *)field = true;
        return 0;
    }
    /* This asks that PRINTAS be applied to an undefined value too, as it always is here. */
    return accept(parser, "ALWAYS") ? 0 : refuse_word(parser, error);
}

/* Works out the width and the alignment, from WIDTH or else from the format. */
static int shape_column(struct draft *draft, bool has_labels, struct error *error)
{
    struct column_shape *shape = &draft->spec.shape;
    AUTO_CONVERSION conversion = { 0 };
    int64_t width = 0;

    if (draft->spec.format && conversion_parse(draft->spec.format, &conversion, error) < 0) {
        return -1;
    }
    if (draft->width == NULL || text_equal(draft->width, "AUTO")) {
        width = conversion.is_left_aligned ? -conversion.width : conversion.width;
        shape->fits |= draft->width != NULL || !(has_labels || (shape->truncates && width != 0));
    } else if (!text_to_integer(draft->width, -WIDTH_LIMIT, WIDTH_LIMIT, &width)) {
        return error_set(error, "WIDTH is AUTO or a whole number from -%d to %d, not \"%s\"",
                         WIDTH_LIMIT, WIDTH_LIMIT, draft->width);
    }
    shape->width = (size_t)llabs(width);
    shape->is_right_aligned = draft->is_right || (width > 0 && !draft->is_left);
    return 0;
}

/* A doubled character after OR fills the column, between brackets. The caller frees the result. */
static char *absent_text(const struct column_spec *spec)
{
    struct buffer text = { 0 };
    const size_t width = spec->shape.width;

    if (strlen(spec->absent) != 2 || spec->absent[0] != spec->absent[1] || width < 3) {
        return xstrdup(spec->absent);
    }
    cell_insert(&text, 0, spec->absent[0], width);
    if (spec->absent[0] != ' ') {
        text.data[0] = '[';
        text.data[width - 1] = ']';
    }
    return buffer_take(&text);
}

static int read_column(struct parser *parser, struct error *error)
{
    struct table *table = &parser->report->table;
    const char *keywords[COUNT_OF(column_keywords) + 1] = { 0 };

    for (size_t i = 0; i < COUNT_OF(column_keywords); i++) {
        keywords[i] = column_keywords[i].keyword;
    }
    struct draft draft = { .spec.expression = read_expression(parser, keywords) };

    while (*parser->cursor != '\0') {
        if (read_column_keyword(parser, &draft, error) < 0) {
            return -1;
        }
    }
    if (shape_column(&draft, table->separators[LABEL_SUFFIX].length > 0, error) < 0) {
        return -1;
    }
    AUTO_FREE char *absent = draft.spec.absent ? absent_text(&draft.spec) : NULL;

    draft.spec.absent = absent;
    return table_add_column(table, &draft.spec, error);
}

/* The other lines */

static int read_sort_key(struct parser *parser, struct error *error)
{
    static const char *const keywords[] = { "ASCENDING", "DESCENDING", NULL };

    if (*parser->cursor == '\0') {
        return 0;
    }
    const char *expression = read_expression(parser, keywords);
    const bool is_descending = !accept(parser, "ASCENDING") && accept(parser, "DESCENDING");

    if (*parser->cursor != '\0') {
        return refuse_word(parser, error);
    }
    parser->report->is_ordered_by_user = true;
    return ad_order_add_key(&parser->report->order, expression, is_descending, error);
}

static int read_summary(struct parser *parser, struct error *error)
{
    parser->section = AFTER_ALL;
    parser->report->has_summary = accept(parser, "STANDARD") || !accept(parser, "NONE");
    return *parser->cursor == '\0' ? 0 : refuse_word(parser, error);
}

static int read_line(struct parser *parser, struct error *error)
{
    if (parser->section == BEFORE_SELECT) {
        return accept(parser, "SELECT")
                   ? read_select(parser, error)
                   : error_set(error, "a print format starts with SELECT, in upper case");
    }
    if (accept(parser, "WHERE") || accept(parser, "AND")) {
        return constraint_narrow(&parser->report->constraint, parser->cursor, error);
    }
    if (accept(parser, "GROUP")) {
        parser->section = IN_ORDER;
        return accept(parser, "BY") ? read_sort_key(parser, error)
                                    : error_set(error, "GROUP has to be followed by BY");
    }
    if (accept(parser, "SUMMARY")) {
        return read_summary(parser, error);
    }
    if (parser->section == AFTER_ALL) {
        return error_set(error, "columns have to come before SUMMARY");
    }
    return parser->section == IN_ORDER ? read_sort_key(parser, error) : read_column(parser, error);
}

/* A copy without a byte order mark, with plain blanks for non-breaking ones and a newline for a
 * lone carriage return. The caller frees it. */
static char *clean_copy(const char *text, size_t length)
{
    AUTO_FREE char *whole = xstrndup(text, length);
    const char *after_mark = text_after(whole, "\xef\xbb\xbf");
    struct buffer clean = { 0 };

    for (const char *cursor = after_mark ? after_mark : whole; *cursor != '\0'; cursor++) {
        if (text_after(cursor, "\xc2\xa0") != NULL) {
            buffer_add_char(&clean, ' ');
            cursor++;
        } else if (cursor[0] == '\r' && cursor[1] != '\n') {
            buffer_add_char(&clean, '\n');
        } else {
            buffer_add_char(&clean, *cursor);
        }
    }
    return buffer_take(&clean);
}

int print_format_parse(const char *name, const char *text, size_t length, struct report *report,
                       struct error *error)
{
    if (memchr(text, '\0', length) != NULL) {
        return error_set(error, "%s holds NUL bytes, as UTF-16 does; save it as UTF-8", name);
    }
    struct parser parser = { .report = report };
    AUTO_FREE char *copy = clean_copy(text, length);
    char *rest = copy;

    for (size_t number = 1; rest != NULL; number++) {
        parser.cursor = text_trim(strsep(&rest, "\n"));
        const bool is_empty = *parser.cursor == '\0' || *parser.cursor == '#';
        const int status = is_empty ? 0 : read_line(&parser, error);

        strings_release(&parser.words);
        if (status < 0) {
            return error_prefix(error, "%s, line %zu", name, number);
        }
    }
    if (parser.section == BEFORE_SELECT) {
        return error_set(error, "%s has no SELECT line", name);
    }
    return 0;
}

int print_format_load(const char *path, struct report *report, struct error *error)
{
    AUTO_BUFFER text = { 0 };

    if (file_read(path, PRINT_FORMAT_LIMIT_BYTES, &text, error) < 0) {
        return -1;
    }
    return print_format_parse(path, buffer_text(&text), text.length, report, error);
}
