#include "lib/report/report_options.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/report/constraint.h"
#include "lib/report/print_format.h"

int option_add_constraint(struct option_use *use, struct error *error)
{
    return constraint_narrow(use->target, use->value, error);
}

int option_add_text(struct option_use *use, struct error *error)
{
    (void)error;
    strings_add(use->target, use->value);
    return 0;
}

int option_set_limit(struct option_use *use, struct error *error)
{
    struct report *report = use->target;
    int64_t limit = 0;

    if (!text_to_integer(use->value, -1, INT64_MAX, &limit)) {
        return error_set(error, "-%s needs a whole number, not \"%s\"", use->row->name, use->value);
    }
    report->limit = limit < 0 ? 0 : limit;
    report->has_limit = true;
    return 0;
}

/* What the letters after -af: ask of its columns. */
struct autoformat {
    const char *format;
    bool shows_job_id;
    bool has_headings;
};

static int apply_letter(char letter, struct autoformat *style, struct table *table,
                        struct error *error)
{
    static const struct {
        char letter;
        enum separator which;
        const char *text;
    } separators[] = {
        { ',', FIELD_SUFFIX, "," },   { 'n', FIELD_SUFFIX, "\n" }, { 't', FIELD_PREFIX, "\t" },
        { 'g', RECORD_PREFIX, "\n" }, { 'g', FIELD_PREFIX, "" },   { 'l', LABEL_SUFFIX, " = " },
    };

    if (strchr("jlhVro,tng", letter) == NULL) {
        return error_set(error, "-af has no modifier '%c'; it takes any of \"jlhVr,tng\"", letter);
    }
    for (size_t i = 0; i < COUNT_OF(separators); i++) {
        if (separators[i].letter == letter) {
            table_set_separator(table, separators[i].which, separators[i].text);
        }
    }
    style->shows_job_id |= letter == 'j';
    style->has_headings |= letter == 'h';
    if (letter == 'r' || letter == 'o') {
        style->format = "%r";
    } else if (letter == 'V' && style->format == NULL) {
        style->format = "%V";
    }
    return 0;
}

static int add_autoformat(struct option_use *use, struct error *error)
{
    struct report *report = use->target;
    struct table *table = &report->table;
    struct autoformat style = { 0 };

    if (use->value[0] == '-') {
        return error_set(error, "-af has to be followed by an attribute or an expression");
    }
    table_set_separator(table, FIELD_PREFIX, " ");
    table_set_separator(table, RECORD_SUFFIX, "\n");
    for (const char *letter = use->modifiers; *letter != '\0'; letter++) {
        if (apply_letter(*letter, &style, table, error) < 0) {
            return -1;
        }
    }
    report->is_custom = true;
    table->has_headings |= style.has_headings;
    table->is_for_people |= style.has_headings;

    const struct column_spec id = { .heading = table->has_headings ? " ID" : "ID",
                                    .shape = { .width = table->has_headings ? 8 : 0,
                                               .fits = table->has_headings },
                                    .renderer = table->has_headings ? "ALIGNED_JOB_ID" : "JOB_ID" };
    struct column_spec spec = { .expression = use->value,
                                .shape.fits = table->has_headings,
                                .format = style.format };

    if (style.shows_job_id && !report->lacks_job_ids && table_add_column(table, &id, error) < 0) {
        return -1;
    }
    while (table_add_column(table, &spec, error) == 0) {
        if (*use->rest == NULL || **use->rest == '-') {
            return 0;
        }
        spec.expression = *use->rest++;
    }
    return -1;
}

static int add_format(struct option_use *use, struct error *error)
{
    struct report *report = use->target;
    AUTO_FREE char *format = expand_escapes(use->value);

    if (*use->rest == NULL) {
        return error_set(error, "-format has to be followed by FORMAT and EXPRESSION");
    }
    const struct column_spec spec = { .expression = *use->rest++, .format = format };

    report->is_custom = true;
    return table_add_column(&report->table, &spec, error);
}

static int load_print_format(struct option_use *use, struct error *error)
{
    return print_format_load(use->value, use->target, error);
}

/* The row's name is that of the form, unless a modifier is. */
static int set_form(struct option_use *use, struct error *error)
{
    struct report *report = use->target;
    const char *name = *use->modifiers ? use->modifiers : use->row->name;

    if (!ad_form_from_name(name, &report->form)) {
        return error_set(error, "ads have no form \"%s\"; use long, new, json, jsonl or xml", name);
    }
    if (report->form == AD_FORM_AUTO) {
        report->form = AD_FORM_LONG;
    }
    report->is_custom = true;
    return 0;
}

static int add_attributes(struct option_use *use, struct error *error)
{
    (void)error;
    text_split(use->value, LIST_SEPARATORS, use->target);
    return 0;
}

static int add_sort_key(struct option_use *use, struct error *error)
{
    struct report *report = use->target;

    report->is_ordered_by_user = true;
    if (text_equal_nocase(use->value, "no") || text_equal_nocase(use->value, "false")) {
        return 0;
    }
    return ad_order_add_key(&report->order, use->value, false, error);
}

static int set_wide(struct option_use *use, struct error *error)
{
    struct report *report = use->target;
    int64_t width = 0;

    if (*use->modifiers && !text_to_integer(use->modifiers, 0, INT32_MAX, &width)) {
        return error_set(error, "-wide needs a number of characters after its colon, not \"%s\"",
                         use->modifiers);
    }
    report->is_wide = true;
    report->table.line_width = (size_t)width;
    return 0;
}

#define AT(member) .field = offsetof(struct report, member)

const struct option_row report_options[] = {
    { "pool", 1, .value = "HOST[:PORT]", .apply = option_set_text, AT(pool),
      .help = "ask this central manager" },
    { "constraint", 1, .value = "EXPRESSION", .apply = option_add_constraint, AT(constraint),
      .help = "show only ads that satisfy this" },
    { "limit", 2, .value = "COUNT", .apply = option_set_limit, .help = "show at most so many" },
    { "sort", 2, .value = "EXPRESSION", .apply = add_sort_key,
      .help = "order by this; \"no\" leaves the order alone" },
    { "autoformat", 5, "af", "EXPRESSION...", true, add_autoformat,
      .help = "print these values; modifiers follow a colon (-af:jh):\n"
              "j job id, h headings, l labels, V quotes, r unevaluated,\n"
              "t tabs, \",\" commas, n a line a value, g a gap between ads" },
    { "format", 1, .value = "FORMAT EXPRESSION", .apply = add_format,
      .help = "print a value as printf would" },
    { "print-format", 2, .value = "FILE", .apply = load_print_format,
      .help = "print the table that this file describes" },
    { "long", 1, .has_modifiers = true, .apply = set_form,
      .help = "print whole ads; -long:new in the new syntax" },
    { "json", 2, .apply = set_form, .help = "print whole ads as a JSON array" },
    { "jsonl", 0, .apply = set_form, .help = "print whole ads as JSON, one a line" },
    { "xml", 1, .apply = set_form, .help = "print whole ads as XML" },
    { "attributes", 2, .value = "NAME,...", .apply = add_attributes, AT(attributes),
      .help = "print only these attributes of whole ads" },
    { "wide", 1, .has_modifiers = true, .apply = set_wide,
      .help = "do not cut rows to the terminal; -wide:N cuts them to N" },
    { 0 },
};
