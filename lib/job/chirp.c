#include "lib/job/chirp.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

enum {
    UNKNOWN_ERROR = -127
};

/* The first row that fits wins, in either direction. HTCondor's client aborts on UNKNOWN_ERROR. */
static const struct {
    int code;
    int number;
} errors[] = {
    { 0, 0 },
    { -2, EACCES },
    { -2, EPERM },
    { -2, EROFS },
    { CHIRP_NOT_AUTHENTICATED, EACCES },
    { -3, ENOENT },
    { -4, EEXIST },
    { -5, EFBIG },
    { -5, ENAMETOOLONG },
    { -6, ENOSPC },
    { -6, EDQUOT },
    { -7, ENOMEM },
    { -8, EINVAL },
    { -8, ELOOP },
    { -9, EMFILE },
    { -9, ENFILE },
    { -10, EBUSY },
    { -10, ETXTBSY },
    { -11, EAGAIN },
    { -12, EBADF },
    { -13, EISDIR },
    { -14, ENOTDIR },
    { -15, ENOTEMPTY },
    { -16, EXDEV },
    { -17, ETIMEDOUT },
    { -17, ESTALE },
};

enum chirp_kind chirp_kind_of(const char *command)
{
    const char *suffix = text_after(command, "get_job_attr");

    suffix = suffix ? suffix : text_after(command, "set_job_attr");
    if (suffix != NULL && text_equal(suffix, "_delayed")) {
        return CHIRP_DELAYED;
    }
    return (suffix != NULL && *suffix == '\0') || text_equal(command, "ulog") ? CHIRP_UPDATES
                                                                              : CHIRP_FILES;
}

bool chirp_is_wanted(const struct classad *job, enum chirp_kind kind)
{
    if (kind == CHIRP_DELAYED) {
        return classad_boolean(job, "WantDelayedUpdates", true);
    }

    const bool wants_files = classad_boolean(job, "WantIOProxy", false);

    return kind == CHIRP_FILES ? wants_files
                               : classad_boolean(job, "WantRemoteUpdates", wants_files);
}

bool chirp_may_be_delayed(const char *name, const char *patterns)
{
    AUTO_STRINGS list = { 0 };
    bool fits = false;

    text_split(patterns ? patterns : "", LIST_SEPARATORS, &list);
    ARRAY_FOREACH(pattern, &list) {
        fits |= fnmatch(*pattern, name, FNM_CASEFOLD) == 0;
    }
    return fits && classad_is_plain_name(name);
}

size_t chirp_line_length(const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i += bytes[i] == '\\' ? 2 : 1) {
        if (bytes[i] == '\n') {
            return i + 1;
        }
    }
    return 0;
}

void chirp_split(const char *line, size_t length, struct strings *words)
{
    AUTO_BUFFER word = { 0 };

    if (length == 0 || memchr(line, '\0', length) != NULL) {
        return;
    }
    for (size_t i = 0; i <= length; i++) {
        if (i + 1 < length && line[i] == '\\') {
            buffer_add_char(&word, line[++i]);
        } else if (i < length && !isspace((unsigned char)line[i])) {
            buffer_add_char(&word, line[i]);
        } else if (word.length > 0) {
            ARRAY_PUSH(words, buffer_take(&word));
        }
    }
}

void chirp_add_word(struct buffer *line, const char *word)
{
    if (line->length > 0) {
        buffer_add_char(line, ' ');
    }
    for (; *word != '\0'; word++) {
        if (*word == '\\' || isspace((unsigned char)*word)) {
            buffer_add_char(line, '\\');
        }
        buffer_add_char(line, *word);
    }
}

void chirp_add_number(struct buffer *answer, int64_t number)
{
    buffer_printf(answer, "%lld\n", (long long)number);
}

void chirp_add_status(struct buffer *answer, int number)
{
    size_t i = 0;

    while (i < COUNT_OF(errors) && errors[i].number != number) {
        i++;
    }
    chirp_add_number(answer, i < COUNT_OF(errors) ? errors[i].code : UNKNOWN_ERROR);
}

int chirp_errno_of(int64_t code)
{
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        if (errors[i].code == code) {
            return errors[i].number;
        }
    }
    return EIO;
}

void chirp_add_bytes(struct buffer *answer, const struct buffer *bytes)
{
    chirp_add_number(answer, (int64_t)bytes->length);
    buffer_add(answer, buffer_text(bytes), bytes->length);
}

void chirp_add_expr(struct buffer *answer, const struct expr *expr)
{
    AUTO_BUFFER text = { 0 };

    if (expr == NULL) {
        chirp_add_status(answer, ENOENT);
        return;
    }
    expr_print(expr, SYNTAX_OLD, &text);
    chirp_add_bytes(answer, &text);
}
