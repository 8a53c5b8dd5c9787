#include "lib/config/log_limit.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/config/internal.h"

/* The first that fits wins. HTCondor tells "M" from "m" by case, and nothing else. */
static const struct {
    const char *spellings;
    struct log_limit unit;
} units[] = {
    { "b byte bytes", { 1, false } },
    { "k kb kib", { 1 << 10, false } },
    { "m min mins minute minutes", { 60, true } },
    { "mb mib", { 1 << 20, false } },
    { "g gb gib", { 1 << 30, false } },
    { "t tb tib", { INT64_C(1) << 40, false } },
    { "s sec secs second seconds", { 1, true } },
    { "h hr hrs hour hours", { 3600, true } },
    { "d day days", { 86400, true } },
    { "w wk week weeks", { 604800, true } },
};

static const struct log_limit *unit_named(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        AUTO_STRINGS spellings = { 0 };

        text_split(units[i].spellings, " ", &spellings);
        ARRAY_FOREACH(spelling, &spellings) {
            if (text_equal_nocase(*spelling, text_equal(word, "M") ? "mb" : word)) {
                return &units[i].unit;
            }
        }
    }
    return NULL;
}

int log_limit_parse(const char *text, struct log_limit *limit, struct error *error)
{
    const char *rest = text + strspn(text, "0123456789");
    const struct log_limit *named = unit_named(rest + strspn(rest, " \t"));
    const struct log_limit unit = named ? *named : units[0].unit;
    const struct knob count = { .type = KNOB_INTEGER, .highest = INT64_MAX / unit.amount };
    AUTO_FREE char *number = named ? xstrndup(text, rest - text) : xstrdup(text);
    struct value value;

    if (knob_read(&count, number, &value, error) < 0) {
        return error_set(error, "it has to be a whole size or age, such as 10 Mb or 1 Day");
    }
    *limit = (struct log_limit){ value.integer * unit.amount, unit.is_time };
    return 0;
}

struct log_limit log_limit_of(struct config *config, const char *subsystem)
{
    AUTO_FREE char *knob = xasprintf("MAX_%s_LOG", subsystem);
    const char *text = config_text(config, knob);
    struct log_limit limit = { 0 };
    struct error checked_before;

    if (text == NULL || log_limit_parse(text, &limit, &checked_before) < 0) {
        (void)log_limit_parse(knob_find("MAX_DEFAULT_LOG")->value, &limit, &checked_before);
    }
    return limit;
}
