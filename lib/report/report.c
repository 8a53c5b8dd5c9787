#include "lib/report/report.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/classad/evaluate.h"
#include "lib/wire/message.h"

void report_add_view(struct report *report, const struct column_spec *specs)
{
    struct winsize terminal;

    table_add_view(&report->table, specs);
    if (!report->is_wide && ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal) == 0) {
        report->table.line_width = terminal.ws_col;
    }
}

static void need(struct report *report, const char *name)
{
    map_put(&report->needed.own, name, report);
}

void report_need(struct report *report, const char *names)
{
    AUTO_STRINGS list = { 0 };

    text_split(names, " ", &list);
    ARRAY_FOREACH(name, &list) {
        need(report, *name);
    }
}

/* Whole ads show the attributes that -attributes names and that any columns read, or else all. */
static void choose_attributes(struct report *report)
{
    ARRAY_FOREACH(name, &report->attributes) {
        need(report, *name);
    }
    strings_release(&report->attributes);
    MAP_FOREACH(entry, &report->needed.own) {
        strings_add(&report->attributes, map_key(entry));
    }
    report->needed.is_open |= report->attributes.count == 0;
    report->writer = (struct ad_writer){ .form = report->form,
                                         .names = report->attributes.items,
                                         .name_count = report->attributes.count };
}

void report_start(struct report *report, FILE *out)
{
    report->out = out;
    report->is_on_terminal = isatty(fileno(out)) == 1;
    report->table.is_for_people |= report->is_on_terminal;
    report->needed = (struct references)REFERENCES_EMPTY;
    table_add_references(&report->table, &report->needed);
    if (report->form != AD_FORM_AUTO) {
        report->has_title = report->has_summary = false;
        choose_attributes(report);
    } else if (report->attributes.count > 0) {
        tool_warn("-attributes has no effect without -long, -json or -xml");
    }
    ad_order_add_references(&report->order, &report->needed);
}

static bool limits_early(const struct report *report)
{
    return report->limit > 0 && !(report->is_ordered_by_user && report->order.keys.count > 0);
}

struct classad *report_request(const struct report *report, const char *command)
{
    struct classad *request = message_header(command);
    AUTO_BUFFER names = { 0 };

    if (report->constraint != NULL) {
        classad_set(request, "Constraint", report->constraint);
    }
    if (limits_early(report)) {
        classad_set_integer(request, "Limit", report->limit);
    }
    MAP_FOREACH(entry, &report->needed.own) {
        buffer_printf(&names, "%s%s", names.length > 0 ? "," : "", map_key(entry));
    }
    /* An empty projection would ask for everything. */
    if (!report->needed.is_open) {
        classad_set_string(request, "Projection", names.length > 0 ? names.data : "MyType");
    }
    return request;
}

bool report_is_full(const struct report *report)
{
    return limits_early(report) && report->count >= report->limit;
}

bool report_admits(const struct report *report, const struct classad *ad)
{
    return !report_is_full(report) &&
           (report->constraint == NULL || expr_holds(report->constraint, ad, NULL));
}

/* Leaves the line ends alone, since a value cannot make one in any form of whole ads. */
static void make_printable(struct buffer *text)
{
    AUTO_FREE char *lines = buffer_take(text);

    for (char *rest = lines; rest != NULL;) {
        text_add_printable(text, strsep(&rest, "\n"));
        buffer_add_text(text, rest != NULL ? "\n" : "");
    }
}

static void write_text(struct report *report)
{
    if (report->is_on_terminal) {
        make_printable(&report->text);
    }
    (void)fwrite_unlocked(buffer_text(&report->text), 1, report->text.length, report->out);
    buffer_truncate(&report->text, 0);
}

static void show(struct report *report, const struct classad *ad)
{
    if (report->form == AD_FORM_AUTO) {
        table_add_row(&report->table, ad, report->out);
    } else {
        ad_writer_add(&report->writer, ad, &report->text);
        write_text(report);
    }
}

void report_add(struct report *report, struct classad *ad)
{
    report->count++;
    if (report->order.keys.count > 0) {
        ad_order_add(&report->order, ad);
    } else {
        show(report, ad);
    }
}

int report_take(struct classad *ad, void *context, struct error *error)
{
    (void)error;
    report_add(context, ad);
    return 0;
}

void report_flush(struct report *report)
{
    ad_order_sort(&report->order);
    ARRAY_FOREACH(entry, &report->order.ads) {
        if (report->limit == 0 || entry - report->order.ads.items < report->limit) {
            show(report, entry->ad);
        }
    }
    if (report->form == AD_FORM_AUTO) {
        table_flush(&report->table, report->out);
    }
    report_discard(report);
}

void report_discard(struct report *report)
{
    ad_order_clear(&report->order);
    table_discard(&report->table);
    report->count = 0;
}

void report_finish(struct report *report)
{
    if (report->form != AD_FORM_AUTO) {
        ad_writer_finish(&report->writer, &report->text);
        write_text(report);
    }
}

void report_release(struct report *report)
{
    expr_unref(report->constraint);
    strings_release(&report->attributes);
    table_release(&report->table);
    ad_order_release(&report->order);
    references_release(&report->needed);
    buffer_release(&report->text);
}
