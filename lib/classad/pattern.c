/* PCRE2's own match limit starts afresh at every place in the subject, so it does not bound a
 * search. Instead PCRE2 calls back at each item of the pattern, and each call is a step. */
#include "lib/classad/pattern.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "lib/base/text.h"
#include "lib/classad/evaluation.h"
#include "lib/classad/limits.h"

enum {
    CACHED_PATTERNS = 64,
    LONGEST_PATTERN = 64 << 10,
    STEPS_PER_COMPILED_BYTE = 8,
    STEPS_PER_LOOK_AT_CLOCK = 256,
    GROUPS = 10,
};

struct pattern {
    char *text;
    uint32_t flags;
    pcre2_code *code; /* NULL if it is not valid */
};

/* A pattern has one place, by its hash, and takes it from any other. */
static struct pattern cache[CACHED_PATTERNS];
static pcre2_match_data *match;
static pcre2_match_context *limits;

bool pattern_has_option(const char *options, char letter)
{
    return strchr(options, letter) != NULL || strchr(options, toupper(letter)) != NULL;
}

static uint32_t flags_of(const char *options)
{
    return PCRE2_AUTO_CALLOUT | (pattern_has_option(options, 'i') ? PCRE2_CASELESS : 0) |
           (pattern_has_option(options, 'm') ? PCRE2_MULTILINE : 0) |
           (pattern_has_option(options, 's') ? PCRE2_DOTALL : 0) |
           (pattern_has_option(options, 'x') ? PCRE2_EXTENDED : 0);
}

struct pattern *pattern_new(const char *text, const char *options, struct error *error)
{
    int problem = 0;
    size_t offset = 0;
    PCRE2_UCHAR cause[128];
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)text, strlen(text), flags_of(options), &problem, &offset, NULL);

    if (code == NULL) {
        (void)pcre2_get_error_message(problem, cause, sizeof(cause));
        error_set(error, "the pattern %.80s is not valid: %s", text, cause);
        return NULL;
    }

    struct pattern *pattern = NEW(struct pattern);

    pattern->code = code;
    return pattern;
}

void pattern_free(struct pattern *pattern)
{
    if (pattern != NULL) {
        pcre2_code_free(pattern->code);
        free(pattern);
    }
}

struct pattern *pattern_compile(const char *text, const char *options)
{
    const size_t length = strlen(text);
    const uint32_t flags = flags_of(options);
    struct pattern *pattern = &cache[(hash_bytes(text, length) + flags) % CACHED_PATTERNS];

    /* Paid whether it is cached or not, so that no result depends on what ran before. */
    if (length > LONGEST_PATTERN || !evaluation_spend((length + 1) * STEPS_PER_COMPILED_BYTE)) {
        return NULL;
    }
    if (pattern->text == NULL || pattern->flags != flags || !text_equal(pattern->text, text)) {
        int problem = 0;
        size_t offset = 0;

        free(pattern->text);
        pcre2_code_free(pattern->code);
        pattern->text = xstrdup(text);
        pattern->flags = flags;
        pattern->code = pcre2_compile((PCRE2_SPTR)text, length, flags, &problem, &offset, NULL);
    }
    return pattern->code != NULL ? pattern : NULL;
}

/* A backstop: an item such as a{60000} can read far and then fail, and that costs only one step. */
static bool is_overdue(void)
{
    if (++evaluation_budget.pattern_steps % STEPS_PER_LOOK_AT_CLOCK != 0) {
        return false;
    }

    const int64_t now_ms = clock() / (CLOCKS_PER_SEC / 1000);

    if (evaluation_budget.pattern_deadline_ms == 0) {
        evaluation_budget.pattern_deadline_ms = now_ms + EVALUATION_MAX_PATTERN_MS;
    }
    return now_ms > evaluation_budget.pattern_deadline_ms;
}

/* One item can run over much of the subject, so the distance from the last call counts too. */
static int spend_step(pcre2_callout_block *call, void *context)
{
    size_t *last = context;
    const size_t now = call->current_position;
    const size_t distance = now > *last ? now - *last : *last - now;

    *last = now;
    if (is_overdue()) {
        evaluation_exhaust();
    }
    return evaluation_spend(1 + distance / EVALUATION_BYTES_PER_STEP) ? 0 : PCRE2_ERROR_CALLOUT;
}

/* As pcre2_match, into `match`. */
static int search(const struct pattern *pattern, const char *subject, size_t length, size_t start,
                  uint32_t flags)
{
    size_t last_position = start;

    if (match == NULL) {
        match = pcre2_match_data_create(GROUPS, NULL);
        limits = pcre2_match_context_create(NULL);
        ASSERT(match != NULL && limits != NULL);
        pcre2_set_heap_limit(limits, EVALUATION_MAX_BYTES >> 10);
    }
    pcre2_set_callout(limits, spend_step, &last_position);
    return pcre2_match(pattern->code, (PCRE2_SPTR)subject, length, start, flags, match, limits);
}

struct value pattern_matches(struct pattern *pattern, const char *subject)
{
    const int status = search(pattern, subject, strlen(subject), 0, 0);

    return status >= 0 || status == PCRE2_ERROR_NOMATCH ? value_boolean(status >= 0)
                                                        : value_error();
}

/* False for a group that the pattern lacks, and past a limit. */
static bool expand(const struct pattern *pattern, const char *subject, const char *replacement,
                   struct buffer *out)
{
    const size_t *bounds = pcre2_get_ovector_pointer(match);
    uint32_t last_group = 0;

    pcre2_pattern_info(pattern->code, PCRE2_INFO_CAPTURECOUNT, &last_group);
    for (; *replacement != '\0'; replacement++) {
        if (!evaluation_spend(1) || out->length > EVALUATION_MAX_BYTES) {
            evaluation_exhaust();
            return false;
        }
        if (*replacement != '\\' || !isdigit((unsigned char)replacement[1])) {
            buffer_add_char(out, *replacement);
            continue;
        }

        const size_t group = *++replacement - '0';

        if (group > last_group) {
            return false;
        }
        if (bounds[2 * group] < bounds[2 * group + 1]) {
            buffer_add(out, subject + bounds[2 * group], bounds[2 * group + 1] - bounds[2 * group]);
        }
    }
    return true;
}

struct value pattern_replace(struct pattern *pattern, const char *subject, const char *replacement,
                             struct replacing how)
{
    const size_t length = strlen(subject);
    struct buffer *out = evaluation_scratch();
    size_t done = 0;
    uint32_t flags = 0;

    do {
        const int status = search(pattern, subject, length, done, flags);
        const size_t *bounds = pcre2_get_ovector_pointer(match);

        if (status == PCRE2_ERROR_NOMATCH) {
            break;
        }
        if (status < 0 || bounds[0] < done || bounds[1] < bounds[0]) {
            return value_error();
        }
        buffer_add(out, subject + done, how.keeps_rest ? bounds[0] - done : 0);
        if (!expand(pattern, subject, replacement, out)) {
            return value_error();
        }
        flags = bounds[0] == bounds[1] ? PCRE2_NOTEMPTY_ATSTART : 0;
        done = bounds[1];
    } while (how.repeats);
    buffer_add(out, subject + done, how.keeps_rest ? length - done : 0);
    return evaluation_string(out->data, out->length);
}
