#include "lib/why/phrase.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    NAMES_IN_A_LIST = 4
};

static PRINTF_LIKE(1, 2) struct phrase phrase_of(const char *format, ...)
{
    struct phrase phrase;
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(phrase.text, sizeof(phrase.text), format, arguments);
    va_end(arguments);
    return phrase;
}

/* Two digits are as many as anyone takes in. */
static struct phrase rounded(double amount, const char *unit)
{
    const double scale = amount < 1 ? 100 : amount < 10 ? 10 : 1;

    return phrase_of("%.15g %s", round(amount * scale) / scale, unit);
}

struct phrase phrase_time(double seconds)
{
    return seconds < 0.0995 && seconds >= 0.0005 ? phrase_of("%.0f ms", 1000 * seconds)
           : seconds < 120                       ? rounded(seconds, "s")
           : seconds < 2 * 3600                  ? rounded(seconds / 60, "min")
           : seconds < 48 * 3600                 ? rounded(seconds / 3600, "h")
                                                 : rounded(seconds / 86400, "days");
}

struct phrase phrase_size(double bytes)
{
    static const char *const units[] = { "KB", "MB", "GB", "TB", "PB" };
    double amount = bytes / KIB;
    size_t unit = 0;

    for (; amount >= KIB && unit + 1 < COUNT_OF(units); unit++) {
        amount /= KIB;
    }
    return bytes < KIB ? phrase_count(round(bytes), "byte") : rounded(amount, units[unit]);
}

struct phrase phrase_percent(double part, double whole)
{
    return phrase_of("%.0f%%", whole > 0 ? 100 * part / whole : 0);
}

struct phrase phrase_count(double count, const char *noun)
{
    const double shown = count < 10 ? round(10 * count) / 10 : round(count);

    return phrase_of("%.15g %s%s", shown, noun, shown == 1 ? "" : "s");
}

struct phrase phrase_often(double count)
{
    return count == 1 ? phrase_of("once") : phrase_count(count, "time");
}

struct phrase phrase_id(struct job_id id)
{
    return id.proc == WHOLE_CLUSTER ? phrase_of("%" PRId32, id.cluster)
                                    : phrase_of("%" PRId32 ".%" PRId32, id.cluster, id.proc);
}

void tally_add(struct tally *tally, const char *name, double amount)
{
    double *sum = map_get(&tally->amounts, name);

    if (sum == NULL) {
        sum = NEW(double);
        map_put(&tally->amounts, name, sum);
    }
    *sum += amount;
}

double tally_of(const struct tally *tally, const char *name)
{
    const double *sum = map_get(&tally->amounts, name);

    return sum ? *sum : 0;
}

static const char *largest_but(const struct tally *tally, const struct map *passed)
{
    const char *name = NULL;
    double most = -INFINITY;

    MAP_FOREACH(entry, &tally->amounts) {
        if (*(double *)map_value(entry) > most && map_get(passed, map_key(entry)) == NULL) {
            most = *(double *)map_value(entry);
            name = map_key(entry);
        }
    }
    return name;
}

const char *tally_largest(const struct tally *tally)
{
    return largest_but(tally, &(struct map){ 0 });
}

char *tally_list(const struct tally *tally)
{
    const size_t count = map_count(&tally->amounts);
    AUTO_MAP listed = { 0 };
    AUTO_BUFFER text = { 0 };

    if (count == 1) {
        return xstrdup(tally_largest(tally));
    }
    for (size_t i = 0; i < count && i < NAMES_IN_A_LIST; i++) {
        const char *name = largest_but(tally, &listed) ?: "";

        buffer_add_text(&text, i == 0 ? "" : i + 1 == count ? " and " : ", ");
        buffer_printf(&text, "%s (%.15g)", name, tally_of(tally, name));
        map_put(&listed, name, &listed);
    }
    if (count > NAMES_IN_A_LIST) {
        buffer_printf(&text, " and %s",
                      phrase_count((double)(count - NAMES_IN_A_LIST), "other").text);
    }
    return buffer_take(&text);
}

void tally_release(struct tally *tally)
{
    MAP_FOREACH(entry, &tally->amounts) {
        free(map_value(entry));
    }
    map_release(&tally->amounts);
}

void add_shell_word(struct buffer *out, const char *text)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@._-/";

    if (*text != '\0' && text[strspn(text, plain)] == '\0') {
        buffer_add_text(out, text);
        return;
    }
    buffer_add_char(out, '\'');
    for (; *text != '\0'; text++) {
        buffer_add(out, *text == '\'' ? "'\\''" : text, *text == '\'' ? 4 : 1);
    }
    buffer_add_char(out, '\'');
}
