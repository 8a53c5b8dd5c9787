#include "lib/config/name_pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

struct name_pattern {
    pcre2_code *code;
    pcre2_match_data *match;
};

struct name_pattern *name_pattern_new(const char *text, bool ignores_case, struct error *error)
{
    int cause = 0;
    PCRE2_SIZE offset = 0;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED,
                                     ignores_case ? PCRE2_CASELESS : 0, &cause, &offset, NULL);

    if (code == NULL) {
        PCRE2_UCHAR message[256] = { 0 };

        (void)pcre2_get_error_message(cause, message, sizeof(message));
        error_set(error, "\"%s\" is not a regular expression: %s", text, (const char *)message);
        return NULL;
    }

    struct name_pattern *pattern = NEW(struct name_pattern);

    pattern->code = code;
    pattern->match = pcre2_match_data_create_from_pattern(code, NULL);
    ASSERT(pattern->match != NULL);
    return pattern;
}

void name_pattern_free(struct name_pattern *pattern)
{
    if (pattern != NULL) {
        pcre2_match_data_free(pattern->match);
        pcre2_code_free(pattern->code);
        free(pattern);
    }
}

bool name_pattern_matches(const struct name_pattern *pattern, const char *name)
{
    return pcre2_match(pattern->code, (PCRE2_SPTR)name, PCRE2_ZERO_TERMINATED, 0, 0, pattern->match,
                       NULL) >= 0;
}
