#include "tools/condor_userprio/hours.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/report/constraint.h"

static const struct field {
    const char *word;
    const char *heading;
    const char *attribute;
} keys[] = {
    { "month", "Month", "Month" },
    { "group", "Group", "AccountingGroup" },
    { "user", "User", "User" },
}, sums[] = {
    { "cpu_hours", "CPU Hours", "CpuHours" },
    { "gpu_hours", "GPU Hours", "GpuHours" },
    { "weighted_hours", "Weighted Hours", "WeightedHours" },
};

static bool has_key(const struct settings *settings, const struct field *key)
{
    AUTO_STRINGS words = { 0 };

    text_split(settings->keys ?: key->word, LIST_SEPARATORS, &words);
    ARRAY_FOREACH(word, &words) {
        if (text_equal_nocase(*word, key->word)) {
            return true;
        }
    }
    return false;
}

/* The first of the settings' keys from that one on, or NULL. */
static const struct field *key_from(const struct settings *settings, const struct field *key)
{
    while (key < keys + COUNT_OF(keys) && !has_key(settings, key)) {
        key++;
    }
    return key < keys + COUNT_OF(keys) ? key : NULL;
}

#define KEY_FOREACH(key, settings)                                                                 \
    for (const struct field *(key) = key_from(settings, keys); (key) != NULL;                      \
         (key) = key_from(settings, (key) + 1))

int hours_prepare(struct settings *settings, struct error *error)
{
    AUTO_FREE char *months =
        xasprintf("Month >= \"%s\" && Month <= \"%s\"", settings->first_month ?: "0000-01",
                  settings->last_month ?: "9999-12");
    AUTO_STRINGS words = { 0 };

    text_split(settings->keys ?: "", LIST_SEPARATORS, &words);
    ARRAY_FOREACH(word, &words) {
        if (!text_equal_nocase(*word, "month") && !text_equal_nocase(*word, "group") &&
            !text_equal_nocase(*word, "user")) {
            return error_set(error, "-by takes month, group and user between commas, not %s",
                             *word);
        }
    }
    return constraint_narrow(&settings->report.constraint, months, error);
}

static int compare_rows(const void *left, const void *right)
{
    int order = 0;

    for (size_t i = 0; i < COUNT_OF(keys) && order == 0; i++) {
        order = strcmp(classad_string(*(struct classad *const *)left, keys[i].attribute, ""),
                       classad_string(*(struct classad *const *)right, keys[i].attribute, ""));
    }
    return order;
}

void hours_sum(const struct settings *settings, struct ad_list *ads)
{
    AUTO_AD_LIST rows = *ads;
    AUTO_MAP by_keys = { 0 };

    *ads = (struct ad_list){ 0 };
    ARRAY_FOREACH(row, &rows) {
        AUTO(classad) *fresh = classad_new();
        AUTO_BUFFER signature = { 0 };

        KEY_FOREACH(key, settings) {
            classad_set_string(fresh, key->attribute, classad_string(*row, key->attribute, ""));
        }
        classad_encode(fresh, CLASSAD_WHOLE, &signature);

        struct classad *total = map_get(&by_keys, buffer_text(&signature));

        if (total == NULL) {
            total = TAKE(fresh);
            map_put(&by_keys, buffer_text(&signature), total);
            ARRAY_PUSH(ads, total);
        }
        for (size_t i = 0; i < COUNT_OF(sums); i++) {
            const char *name = sums[i].attribute;

            classad_set_real(total, name,
                             classad_real(total, name, 0) + classad_real(*row, name, 0));
        }
    }
    if (ads->count > 1) {
        qsort(ads->items, ads->count, sizeof(*ads->items), compare_rows);
    }
}

void hours_add_columns(struct settings *settings)
{
    struct column_spec specs[COUNT_OF(keys) + COUNT_OF(sums) + 1] = { 0 };
    struct column_spec *spec = specs;

    KEY_FOREACH(key, settings) {
        *spec++ = (struct column_spec){ key->heading, key->attribute, .shape.fits = true };
    }
    for (size_t i = 0; i < COUNT_OF(sums); i++) {
        *spec++ = (struct column_spec){ sums[i].heading,
                                        sums[i].attribute,
                                        { .is_right_aligned = true, .fits = true },
                                        .format = "%.2f" };
    }
    report_add_view(&settings->report, specs);
}

/* Users choose these names, and a spreadsheet would run one that starts like a formula. */
static void add_csv_text(struct buffer *line, const char *text)
{
    const bool needs_quotes = strpbrk(text, ",\"") != NULL;
    AUTO_BUFFER printable = { 0 };

    text_add_printable(&printable, text);
    buffer_add_text(line, needs_quotes ? "\"" : "");
    buffer_add_text(line, strspn(text, "=+-@") > 0 ? "'" : "");
    for (const char *letter = buffer_text(&printable); *letter != '\0'; letter++) {
        buffer_add_text(line, *letter == '"' ? "\"" : "");
        buffer_add_char(line, *letter);
    }
    buffer_add_text(line, needs_quotes ? "\"," : ",");
}

void hours_print_csv(const struct settings *settings, const struct ad_list *ads)
{
    KEY_FOREACH(key, settings) {
        printf("%s,", key->word);
    }
    printf("%s,%s,%s\n", sums[0].word, sums[1].word, sums[2].word);
    ARRAY_FOREACH(ad, ads) {
        AUTO_BUFFER line = { 0 };

        KEY_FOREACH(key, settings) {
            add_csv_text(&line, classad_string(*ad, key->attribute, ""));
        }
        for (size_t i = 0; i < COUNT_OF(sums); i++) {
            buffer_printf(&line, "%s%.6f", i > 0 ? "," : "",
                          classad_real(*ad, sums[i].attribute, 0));
        }
        puts(buffer_text(&line));
    }
}
