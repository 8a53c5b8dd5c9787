#include "lib/classad/ad_source.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "lib/classad/limits.h"

enum {
    READ_SIZE = 64 << 10
};

static void read_more(struct ad_source *source)
{
    buffer_drop(&source->window, source->offset);
    source->offset = 0;
    if (source->window.length >= AD_MAX_FILE_BYTES) {
        error_set(&source->failure, "the ad is longer than %d MiB", AD_MAX_FILE_BYTES >> 20);
        ad_source_blame(source, 0, &source->failure);
        source->has_failed = true;
        return;
    }

    const ssize_t length =
        TEMP_FAILURE_RETRY(read(source->fd, buffer_reserve(&source->window, READ_SIZE), READ_SIZE));

    if (length < 0) {
        error_set_errno(&source->failure, "cannot read %s", source->name);
        source->has_failed = true;
    } else if (length == 0) {
        close_at(&source->fd);
    } else {
        buffer_advance(&source->window, length);
    }
}

int ad_source_peek_further(struct ad_source *source, size_t ahead)
{
    while (source->offset + ahead >= source->window.length) {
        if (source->fd < 0 || source->has_failed) {
            return EOF;
        }
        read_more(source);
    }
    return (unsigned char)ad_source_text(source)[ahead];
}

static size_t line_of(const struct ad_source *source, size_t ahead)
{
    enum {
        RUN = 64 /* a fixed length, which compilers count many bytes at a time */
    };
    const char *text = ad_source_text(source);
    size_t line = source->line;

    for (; ahead >= RUN; ahead -= RUN, text += RUN) {
        unsigned char breaks = 0;

        for (size_t i = 0; i < RUN; i++) {
            breaks += text[i] == '\n';
        }
        line += breaks;
    }
    while (ahead-- > 0) {
        line += text[ahead] == '\n';
    }
    return line;
}

void ad_source_skip(struct ad_source *source, size_t length)
{
    ASSERT(source->offset + length <= source->window.length);
    source->line = line_of(source, length);
    source->offset += length;
}

int ad_source_blame(const struct ad_source *source, size_t ahead, struct error *error)
{
    return error_prefix(error, "%s, line %zu", source->name, line_of(source, ahead));
}

size_t ad_source_past_line(struct ad_source *source, size_t ahead)
{
    while (ad_source_peek(source, ahead) != EOF) {
        const char *text = ad_source_text(source);
        const size_t length = source->window.length - source->offset;
        const char *newline = memchr(text + ahead, '\n', length - ahead);

        if (newline != NULL) {
            return newline + 1 - text;
        }
        ahead = length;
    }
    return ahead;
}

/* Gives `ahead` itself if no comment starts there. */
static size_t past_comment(struct ad_source *source, size_t ahead)
{
    const int kind = ad_source_peek(source, ahead) == '/' ? ad_source_peek(source, ahead + 1) : 0;

    if (kind != '*') {
        return kind == '/' ? ad_source_past_line(source, ahead) : ahead;
    }
    ahead += 2;
    for (int last = 0, byte = 0; (byte = ad_source_peek(source, ahead)) != EOF; last = byte) {
        ahead++;
        if (last == '*' && byte == '/') {
            break;
        }
    }
    return ahead;
}

size_t ad_source_past_blanks(struct ad_source *source, size_t ahead)
{
    for (size_t next = 0;; ahead = next) {
        next = isspace(ad_source_peek(source, ahead)) ? ahead + 1 : past_comment(source, ahead);
        if (next == ahead) {
            return ahead;
        }
    }
}

static size_t past_quoted(struct ad_source *source, size_t ahead)
{
    const int quote = ad_source_peek(source, ahead++);

    for (int byte = 0; (byte = ad_source_peek(source, ahead)) != EOF;) {
        ahead += byte == '\\' && ad_source_peek(source, ahead + 1) != EOF ? 2 : 1;
        if (byte == quote) {
            break;
        }
    }
    return ahead;
}

/* Up to the matching bracket, or else to the end, where the parser will say what is wrong. */
static size_t bracketed_length(struct ad_source *source, const char *brackets)
{
    size_t ahead = 0;
    size_t depth = 0;

    do {
        ahead = ad_source_past_blanks(source, ahead);

        const int byte = ad_source_peek(source, ahead);

        if (byte == EOF) {
            break;
        }
        depth += (byte == brackets[0]) - (byte == brackets[1]);
        ahead = byte == '"' || byte == '\'' ? past_quoted(source, ahead) : ahead + 1;
    } while (depth > 0);
    return ahead;
}

int ad_source_find_ad(struct ad_source *source, const char *brackets, const char *list_brackets,
                      size_t *length, struct error *error)
{
    for (;; ad_source_skip(source, 1)) {
        ad_source_skip(source, ad_source_past_blanks(source, 0));

        const int byte = ad_source_peek(source, 0);

        if (byte == brackets[0]) {
            *length = bracketed_length(source, brackets);
            return 1;
        }
        if (byte == EOF && !source->is_in_list) {
            return 0;
        }
        if (byte == list_brackets[source->is_in_list]) {
            source->is_in_list = !source->is_in_list;
        } else if (byte == EOF) {
            error_set(error, "the list of ads lacks its closing `%c`", list_brackets[1]);
            return ad_source_blame(source, 0, error);
        } else if (byte != ',') {
            error_set(error, "expected the `%c` that starts an ad", brackets[0]);
            return ad_source_blame(source, 0, error);
        }
    }
}
