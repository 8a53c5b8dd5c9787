#include "lib/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

enum {
    LONGEST_SUGGESTED_NAME = 80
};

bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

bool text_equal_nocase(const char *a, const char *b)
{
    return strcasecmp(a, b) == 0;
}

const char *text_after(const char *text, const char *prefix)
{
    const size_t length = strlen(prefix);

    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

const char *text_after_nocase(const char *text, const char *prefix)
{
    const size_t length = strlen(prefix);

    return strncasecmp(text, prefix, length) == 0 ? text + length : NULL;
}

char *text_trim(char *text)
{
    size_t length = strlen(text);

    while (length > 0 && isspace((unsigned char)text[length - 1])) {
        text[--length] = '\0';
    }
    while (isspace((unsigned char)*text)) {
        text++;
    }
    return text;
}

bool text_to_integer(const char *text, int64_t lowest, int64_t highest, int64_t *number)
{
    char *end = NULL;

    errno = 0;
    const int64_t value = strtoll(text, &end, 10);
    if (errno != 0 || end == text || *end != '\0' || value < lowest || value > highest) {
        return false;
    }
    *number = value;
    return true;
}

bool text_to_real(const char *text, double *number)
{
    char *end = NULL;
    const double value = strtod(text, &end);

    if (end == text || *end != '\0' || !isfinite(value) || strpbrk(text, "xX") != NULL) {
        return false;
    }
    *number = value;
    return true;
}

void text_split(const char *text, const char *separators, struct strings *pieces)
{
    while (*(text += strspn(text, separators)) != '\0') {
        const size_t length = strcspn(text, separators);

        ARRAY_PUSH(pieces, xstrndup(text, length));
        text += length;
    }
}

/* U+0080 to U+009F, which terminals obey as they do an escape. */
static bool is_wide_control(const char *text)
{
    return (unsigned char)text[0] == 0xc2 && ((unsigned char)text[1] & 0xe0) == 0x80;
}

void text_add_printable(struct buffer *out, const char *text)
{
    for (; *text != '\0'; text++) {
        if (*text == '\n') {
            buffer_add_text(out, "\\n");
        } else if (iscntrl((unsigned char)*text) && *text != '\t') {
            buffer_printf(out, "\\x%02x", (unsigned char)*text);
        } else if (is_wide_control(text)) {
            buffer_printf(out, "\\u%04x", (unsigned char)*++text);
        } else {
            buffer_add_char(out, *text);
        }
    }
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* How many letters have to be added, dropped, changed or swapped with their neighbour. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    uint8_t cost[LONGEST_SUGGESTED_NAME + 1][LONGEST_SUGGESTED_NAME + 1] = { 0 };

    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = (uint8_t)(i + j);
                continue;
            }

            int least = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;

            least = MIN(least, cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1])) {
                least = MIN(least, cost[i - 2][j - 2] + 1);
            }
            cost[i][j] = (uint8_t)least;
        }
    }
    return cost[a_length][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    const size_t word_length = strlen(suggestion->word);
    const size_t candidate_length = strlen(candidate);
    const size_t longer = MAX(word_length, candidate_length);
    const size_t allowed = word_length < 8 ? 1 : 2;

    if (word_length < 3 || longer > LONGEST_SUGGESTED_NAME ||
        longer - MIN(word_length, candidate_length) > allowed) {
        return;
    }

    const size_t distance =
        edit_distance(suggestion->word, word_length, candidate, candidate_length);

    if (distance <= allowed && (suggestion->best == NULL || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
