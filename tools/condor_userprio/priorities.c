#include "tools/condor_userprio/priorities.h"

#include <string.h>
#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/report/cell.h"

enum {
    ACTIVE_S = 24 * 3600
};

#define DATE_OF(time) time " > 0 ? formatTime(" time ", \"%m/%d/%Y %H:%M\") : undefined"
#define SINCE_LAST_USE                                                                             \
    "LastUsageTime <= 0 ? undefined : WeightedResourcesUsed > 0 ? \"<now>\" : "                    \
    "strcat((LastUpdate - LastUsageTime) / 86400, \"+\", "                                         \
    "substr(string(100 + (LastUpdate - LastUsageTime) % 86400 / 3600), 1), \":\", "                \
    "substr(string(100 + (LastUpdate - LastUsageTime) % 3600 / 60), 1))"

static const struct field {
    unsigned details;
    bool needs_groups; /* as one of the usual ones */
    size_t width;
    const char *headings[2];
    const char *expression;
    const char *format;
} fields[] = {
    { DETAIL_QUOTAS, true, 9, { "Effective", "Quota" }, "EffectiveQuota", "%.2f" },
    { DETAIL_QUOTAS | DETAIL_MOST, true, 9, { "Config", "Quota" }, "ConfigQuota", "%.2f" },
    { DETAIL_QUOTAS | DETAIL_MOST | DETAIL_SURPLUS,
      true,
      7,
      { "Use", "Surplus" },
      "SurplusPolicy == \"byquota\" ? \"ByQuota\" : SurplusPolicy",
      NULL },
    { DETAIL_QUOTAS, true, 9, { "Subtree", "Quota" }, "SubtreeQuota", "%.2f" },
    { DETAIL_PRIORITY | DETAIL_MOST, false, 12, { "Effective", "Priority" }, "Priority", "%.2f" },
    { DETAIL_PRIORITY, false, 8, { "Real", "Priority" }, "RealPriority", "%.2f" },
    { DETAIL_PRIORITY | DETAIL_MOST, false, 9, { "Priority", "Factor" }, "PriorityFactor", "%.2f" },
    { DETAIL_USAGE | DETAIL_MOST,
      false,
      6,
      { "Wghted", "In Use" },
      "WeightedResourcesUsed ?: 0",
      "%.0f" },
    { DETAIL_USAGE | DETAIL_MOST,
      false,
      12,
      { "Total Usage", "(wghted-hrs)" },
      "(WeightedAccumulatedUsage ?: 0) / 3600.0",
      "%.2f" },
    { DETAIL_USAGE, false, 16, { "Usage", "Start Time" }, DATE_OF("BeginUsageTime"), NULL },
    { DETAIL_USAGE, false, 16, { "Last", "Usage Time" }, DATE_OF("LastUsageTime"), NULL },
    { DETAIL_MOST, false, 10, { "Time Since", "Last Usage" }, SINCE_LAST_USE, NULL },
    { DETAIL_QUOTAS | DETAIL_MOST,
      true,
      10,
      { "Weighted", "Requested" },
      "IsAccountingGroup ? Requested ?: 0 : undefined",
      "%.0f" },
    { DETAIL_MOST, false, 9, { "Submitter", "Floor" }, "Floor > 0 ? Floor : undefined", "%d" },
    { DETAIL_MOST,
      false,
      9,
      { "Submitter", "Ceiling" },
      "Ceiling >= 0 ? Ceiling : undefined",
      "%d" },
};

struct layout {
    bool is_nested;
    size_t name_width;
    size_t count;
    const struct field *fields[COUNT_OF(fields)];
    struct column columns[COUNT_OF(fields)];
    size_t widths[COUNT_OF(fields)];
};

static bool is_group(const struct classad *ad)
{
    return classad_boolean(ad, "IsAccountingGroup", false);
}

/* The pool's own group goes last, as it does in HTCondor. */
static int compare_groups(const struct classad *a, const struct classad *b)
{
    const char *left = classad_string(a, "AccountingGroup", "");
    const char *right = classad_string(b, "AccountingGroup", "");

    return (text_equal(left, "<none>") - text_equal(right, "<none>")) ?: strcasecmp(left, right);
}

static int compare_ads(const void *left, const void *right, void *context)
{
    const struct settings *settings = context;
    const struct classad *a = *(struct classad *const *)left;
    const struct classad *b = *(struct classad *const *)right;
    const double lead = classad_real(a, "Priority", 0) - classad_real(b, "Priority", 0);
    const bool is_nested = !settings->is_flat && !settings->has_groups_first;

    return (is_nested || (is_group(a) && is_group(b)) ? compare_groups(a, b) : 0)
               ?: (is_group(b) - is_group(a))
               ?: ((lead > 0) - (lead < 0))
               ?: strcmp(classad_string(a, "Name", ""), classad_string(b, "Name", ""));
}

static bool is_shown(const struct settings *settings, const struct classad *ad)
{
    const int64_t since_s = settings->active_from_s ?: clock_wall_s() - ACTIVE_S;

    if (settings->details == DETAIL_QUOTAS || settings->details == DETAIL_SURPLUS) {
        return is_group(ad);
    }
    return settings->wants_all_users || settings->names.count > 0 ||
           classad_integer(ad, "LastUsageTime", 0) >= since_s ||
           classad_real(ad, "Requested", 0) > 0;
}

void priorities_arrange(const struct settings *settings, struct ad_list *ads)
{
    size_t kept = 0;

    ARRAY_FOREACH(ad, ads) {
        if (is_shown(settings, *ad)) {
            ads->items[kept++] = *ad;
        } else {
            classad_unref(*ad);
        }
    }
    ads->count = kept;
    if (kept > 1) {
        qsort_r(ads->items, kept, sizeof(*ads->items), compare_ads, (void *)settings);
    }
}

static void add_name(const struct layout *layout, const struct classad *ad, struct buffer *line)
{
    const char *name = classad_string(ad, "Name", "");
    const char *rest = text_after_nocase(name, classad_string(ad, "AccountingGroup", ""));

    if (layout->is_nested && !is_group(ad)) {
        buffer_add_text(line, "  ");
        name = rest != NULL && *rest == '.' ? rest + 1 : name;
    }
    text_add_printable(line, name);
}

static size_t widest_cell(const struct column *column, const struct ad_list *ads)
{
    size_t width = 0;

    ARRAY_FOREACH(ad, ads) {
        AUTO_BUFFER cell = { 0 };

        column_add_text(column, *ad, true, &cell);
        width = MAX(width, cell_width(buffer_text(&cell)));
    }
    return width;
}

static void lay_out(struct layout *layout, const struct settings *settings,
                    const struct ad_list *ads)
{
    const unsigned details = settings->details ?: DETAIL_MOST;
    bool has_groups = details == DETAIL_QUOTAS || details == DETAIL_SURPLUS;
    struct error never;

    ARRAY_FOREACH(ad, ads) {
        has_groups |= is_group(*ad);
    }
    layout->is_nested = has_groups && !settings->is_flat && !settings->has_groups_first;
    layout->name_width = strlen("Number of users: 000");
    ARRAY_FOREACH(ad, ads) {
        AUTO_BUFFER name = { 0 };

        add_name(layout, *ad, &name);
        layout->name_width = MAX(layout->name_width, cell_width(buffer_text(&name)));
    }
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
        const struct column_spec spec = { "", field->expression, .format = field->format,
                                          .absent = "" };

        if ((field->details & details) && (has_groups || !field->needs_groups)) {
            const size_t i = layout->count++;

            layout->fields[i] = field;
            (void)column_compile(&spec, &layout->columns[i], &never);

            const size_t widest = widest_cell(&layout->columns[i], ads);

            layout->widths[i] = MAX(field->width, widest);
        }
    }
}

static void end_line(struct buffer *line)
{
    while (line->length > 0 && line->data[line->length - 1] == ' ') {
        buffer_truncate(line, line->length - 1);
    }
    puts(buffer_text(line));
    buffer_truncate(line, 0);
}

static void print_headings(const struct layout *layout, int row, const char *first)
{
    AUTO_BUFFER line = { 0 };

    buffer_printf(&line, "%-*s", (int)layout->name_width, first);
    for (size_t i = 0; i < layout->count; i++) {
        const char *heading = layout->fields[i]->headings[row];
        const int spare = (int)(layout->widths[i] - strlen(heading));

        buffer_printf(&line, " %*s%s%*s", spare / 2, "", heading, spare - spare / 2, "");
    }
    end_line(&line);
}

static void print_rule(const struct layout *layout)
{
    AUTO_BUFFER line = { 0 };

    cell_insert(&line, 0, '-', layout->name_width);
    for (size_t i = 0; i < layout->count; i++) {
        buffer_add_char(&line, ' ');
        cell_insert(&line, line.length, '-', layout->widths[i]);
    }
    end_line(&line);
}

static void print_row(const struct layout *layout, const struct classad *ad, struct buffer *line)
{
    cell_pad(line, 0, layout->name_width, false);
    for (size_t i = 0; i < layout->count; i++) {
        buffer_add_char(line, ' ');

        const size_t start = line->length;

        column_add_text(&layout->columns[i], ad, true, line);
        cell_pad(line, start, layout->widths[i], true);
    }
    end_line(line);
}

void priorities_print(const struct settings *settings, const struct ad_list *ads)
{
    static const char *const sums[] = { "WeightedResourcesUsed", "WeightedAccumulatedUsage" };
    struct layout layout = { 0 };
    struct error never;
    AUTO(expr) *now = expr_parse("formatTime(time(), \"%m/%d %H:%M\")", SYNTAX_OLD, &never);
    AUTO(classad) *totals = classad_new();
    AUTO_BUFFER line = { 0 };
    size_t user_count = 0;

    lay_out(&layout, settings, ads);
    printf("Last Priority Update: %s\n", expr_evaluate(now, NULL, NULL).string);
    print_headings(&layout, 0, layout.is_nested ? "Group" : "");
    print_headings(&layout, 1, layout.is_nested ? "  User Name" : "User Name");
    print_rule(&layout);
    ARRAY_FOREACH(ad, ads) {
        add_name(&layout, *ad, &line);
        print_row(&layout, *ad, &line);
        user_count += !is_group(*ad);
        for (size_t i = 0; i < COUNT_OF(sums) && !is_group(*ad); i++) {
            classad_set_real(totals, sums[i],
                             classad_real(totals, sums[i], 0) + classad_real(*ad, sums[i], 0));
        }
    }
    print_rule(&layout);
    buffer_printf(&line, "Number of users: %zu", user_count ?: ads->count);
    print_row(&layout, totals, &line);
    for (size_t i = 0; i < layout.count; i++) {
        column_release(&layout.columns[i]);
    }
}
