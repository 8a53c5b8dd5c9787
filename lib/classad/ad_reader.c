#include "lib/classad/ad_reader.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/text.h"
#include "lib/classad/ad_source.h"
#include "lib/classad/attribute.h"
#include "lib/classad/limits.h"
#include "lib/classad/parser.h"

struct ad_reader {
    struct ad_source source;
    enum ad_form form;
    bool has_begun;
    size_t last_count; /* of the attributes in an ad, which the next is likely to have too */
    struct ad_xml *xml;
};

static struct ad_reader *reader_new(const char *name, int fd, enum ad_form form)
{
    struct ad_reader *reader = NEW(struct ad_reader);

    reader->source = (struct ad_source){ .name = xstrdup(name), .fd = fd, .line = 1 };
    reader->form = form;
    return reader;
}

struct ad_reader *ad_reader_open(const char *path, enum ad_form form, struct error *error)
{
    const bool is_input = text_equal(path, "-");
    const char *name = is_input ? "standard input" : path;
    const int fd =
        is_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0) {
        error_set_errno(error, "cannot open %s", name);
        return NULL;
    }
    return reader_new(name, fd, form);
}

struct ad_reader *ad_reader_from_bytes(const char *name, const void *bytes, size_t length,
                                       enum ad_form form)
{
    struct ad_reader *reader = reader_new(name, -1, form);

    buffer_add(&reader->source.window, bytes, length);
    return reader;
}

static bool starts_with(struct ad_source *source, size_t ahead, const char *text)
{
    while (*text != '\0' && ad_source_peek(source, ahead++) == (unsigned char)*text) {
        text++;
    }
    return *text == '\0';
}

/* JSON and the new form use the same brackets, the other way round. */
static enum ad_form detect_form(struct ad_source *source)
{
    int marks[3];
    size_t ahead = 0;

    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        ahead = ad_source_past_blanks(source, ahead);
        marks[i] = ad_source_peek(source, ahead);
        ahead += marks[i] != EOF;
    }
    switch (marks[0]) {
    case '<':
        return AD_FORM_XML;
    case '[':
        return marks[1] == '{' || (marks[1] == ']' && marks[2] == EOF) ? AD_FORM_JSON : AD_FORM_NEW;
    case '{':
        return marks[1] == '"' || (marks[1] == '}' && marks[2] == '{') ? AD_FORM_JSON : AD_FORM_NEW;
    default:
        return AD_FORM_LONG;
    }
}

static int begin(struct ad_reader *reader, struct error *error)
{
    struct ad_source *source = &reader->source;

    if (starts_with(source, 0, "\xef\xbb\xbf")) {
        ad_source_skip(source, 3);
    }
    if (starts_with(source, 0, "\xff\xfe") || starts_with(source, 0, "\xfe\xff") ||
        ad_source_peek(source, 0) == 0 || ad_source_peek(source, 1) == 0) {
        return error_set(error, "%s is UTF-16 or not text at all: save it as UTF-8", source->name);
    }
    if (reader->form == AD_FORM_AUTO) {
        reader->form = detect_form(source);
    }
    reader->has_begun = true;
    return 0;
}

/* Outside an expression, a word such as `error` is a name like any other. */
static struct name *read_long_name(const char **cursor, const char *end, struct error *error)
{
    const char *start = *cursor;

    if (!isalpha((unsigned char)*start) && *start != '_') {
        return parse_name(cursor, end, error);
    }
    while (*cursor < end && (isalnum((unsigned char)**cursor) || **cursor == '_')) {
        ++*cursor;
    }
    return name_intern(start, *cursor - start);
}

static const char *past_spaces(const char *text, const char *end)
{
    while (text < end && isspace((unsigned char)*text)) {
        text++;
    }
    return text;
}

static int read_long_line(struct classad *ad, const char *line, const char *end,
                          struct error *error)
{
    struct name *name =
        attribute_take_usual_name(ad, &line, end) ?: read_long_name(&line, end, error);
    struct expr *expr = NULL;

    if (name == NULL) {
        return -1;
    }
    line = past_spaces(line, end);
    if (line == end || *line != '=') {
        error_set(error, "expected `Name = value`");
    } else {
        line = past_spaces(line + 1, end);
        expr = expr_parse_bytes(line, end - line, SYNTAX_OLD, error);
    }
    if (expr == NULL) {
        name_unref(name);
        return -1;
    }
    attribute_put(ad, name, expr);
    if (classad_own_count(ad) > AD_MAX_ATTRIBUTES) {
        return error_set(error, "the ad has more than %d attributes", AD_MAX_ATTRIBUTES);
    }
    return 0;
}

/* Besides a blank line, the `***` banner of HTCondor's history files ends an ad. */
static int next_long(struct ad_reader *reader, struct classad **result, struct error *error)
{
    struct ad_source *source = &reader->source;
    AUTO(classad) *ad = classad_new();
    size_t ahead = 0;

    attribute_reserve(ad, reader->last_count);
    for (bool is_over = false; !is_over && ad_source_peek(source, ahead) != EOF;) {
        const size_t start = ahead;

        ahead = ad_source_past_line(source, ahead);

        const char *end = ad_source_text(source) + ahead;
        const char *line = past_spaces(ad_source_text(source) + start, end);

        while (end > line && isspace((unsigned char)end[-1])) {
            end--;
        }
        if (line == end || (*line == '*' && text_after(line, "***") != NULL)) {
            is_over = classad_own_count(ad) > 0;
        } else if (*line != '#' && read_long_line(ad, line, end, error) < 0) {
            if (memchr(line, '\r', end - line) != NULL) {
                error_set(error, "a carriage return alone ends no line; save the file with "
                                 "Unix or Windows line ends");
            }
            return ad_source_blame(source, start, error);
        }
        if (is_over || classad_own_count(ad) == 0) {
            ad_source_skip(source, ahead);
            ahead = 0;
        }
    }
    ad_source_skip(source, ahead);
    if (classad_own_count(ad) == 0) {
        return 0;
    }
    reader->last_count = classad_own_count(ad);
    *result = TAKE(ad);
    return 1;
}

static int next_new(struct ad_source *source, struct classad **ad, struct error *error)
{
    size_t length = 0;
    const int found = ad_source_find_ad(source, "[]", "{}", &length, error);
    const char *failed_at = NULL;

    if (found <= 0) {
        return found;
    }
    *ad = parse_ad(ad_source_text(source), length, &failed_at, error);
    if (*ad == NULL) {
        return ad_source_blame(source, failed_at - ad_source_text(source), error);
    }
    ad_source_skip(source, length);
    return 1;
}

static int next_in_form(struct ad_reader *reader, struct classad **ad, struct error *error)
{
    switch (reader->form) {
    case AD_FORM_NEW:
        return next_new(&reader->source, ad, error);
    case AD_FORM_JSON:
    case AD_FORM_JSON_LINES:
        return ad_json_next(&reader->source, ad, error);
    case AD_FORM_XML:
        return ad_xml_next(&reader->xml, &reader->source, ad, error);
    default:
        return next_long(reader, ad, error);
    }
}

int ad_reader_next(struct ad_reader *reader, struct classad **ad, struct error *error)
{
    if (!reader->has_begun && begin(reader, error) < 0) {
        return -1;
    }

    AUTO(classad) *next = NULL;
    const int status = next_in_form(reader, &next, error);

    if (reader->source.has_failed) {
        *error = reader->source.failure;
        return -1;
    }
    if (status > 0) {
        *ad = TAKE(next);
    }
    return status;
}

enum ad_form ad_reader_form(const struct ad_reader *reader)
{
    return reader->form;
}

void ad_reader_free(struct ad_reader *reader)
{
    if (reader != NULL) {
        ad_xml_free(reader->xml);
        close_at(&reader->source.fd);
        buffer_release(&reader->source.window);
        free(reader->source.name);
        free(reader);
    }
}
