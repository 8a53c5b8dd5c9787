#include "lib/eventlog/style.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/ad_writer.h"
#include "lib/classad/evaluate.h"
#include "lib/eventlog/resource_table.h"
#include "lib/eventlog/write.h"

const char *const event_closing_lines[EVENT_FORM_COUNT] = {
    [EVENTS_AS_TEXT] = EVENT_CLOSING_LINE,
    [EVENTS_AS_XML] = "</c>",
    [EVENTS_AS_JSON] = "}",
};

static void choose_form(struct event_style *style, enum event_form form, bool is_on)
{
    if (is_on || style->form == form) {
        style->form = is_on ? form : EVENTS_AS_TEXT;
    }
}

int event_style_parse(const char *words, struct event_style *style, struct error *error)
{
    AUTO_STRINGS items = { 0 };
    struct event_style chosen = *style;

    text_split(words, LIST_SEPARATORS, &items);
    ARRAY_FOREACH(item, &items) {
        const bool is_on = **item != '!';
        const char *word = *item + !is_on;

        if (text_equal_nocase(word, "XML")) {
            choose_form(&chosen, EVENTS_AS_XML, is_on);
        } else if (text_equal_nocase(word, "JSON")) {
            choose_form(&chosen, EVENTS_AS_JSON, is_on);
        } else if (text_equal_nocase(word, "UTC")) {
            chosen.is_utc = is_on;
        } else if (text_equal_nocase(word, "SUB_SECOND")) {
            chosen.has_fraction = is_on;
        } else if (text_equal_nocase(word, "ISO_DATE")) {
            chosen.lacks_year = !is_on;
        } else if (text_equal_nocase(word, "LEGACY")) {
            chosen.lacks_year = is_on;
            chosen.is_utc &= !is_on;
            chosen.has_fraction &= !is_on;
        } else {
            return error_set(error, "\"%s\" is not XML, JSON, UTC, ISO_DATE, SUB_SECOND or LEGACY",
                             *item);
        }
    }
    *style = chosen;
    return 0;
}

static void copy_text(const struct classad *details, const char *attribute, struct classad *ad)
{
    const struct value value = classad_evaluate(details, attribute, NULL);
    AUTO_FREE char *text = event_text_to_show(value.type == VALUE_STRING ? value.string : "");

    classad_set_string(ad, attribute, text);
}

/* Sets what the line would show. HTCondor has its counts of bytes as reals. */
static void copy_line(const struct event_line *line, const struct classad *details,
                      struct classad *ad)
{
    AUTO_FREE char *usage_name = event_usage_name(line);
    const char *const *attribute = line->attributes;

    if (usage_name != NULL) {
        const struct event_line usage = event_usage_line(line);
        AUTO_BUFFER text = { 0 };

        event_write_line(&usage, details, &text);
        classad_set_string(ad, usage_name, text.data);
        return;
    }
    for (const char *field = line->pattern; (field = strchr(field, '%')); field++, attribute++) {
        if (field[1] == 's') {
            copy_text(details, *attribute, ad);
        } else if (strstr(*attribute, "Bytes") != NULL) {
            classad_set_real(ad, *attribute, classad_real(details, *attribute, 0));
        } else {
            classad_set_integer(ad, *attribute, classad_integer(details, *attribute, 0));
        }
    }
    if (line->condition == LINE_IF_EQUAL) {
        classad_set_integer(ad, line->selector, line->selected);
    } else if (line->condition == LINE_IF_EXITED || line->condition == LINE_IF_SIGNALLED) {
        classad_set_boolean(ad, "TerminatedNormally", line->condition == LINE_IF_EXITED);
    }
}

static void copy_known(const struct event_layout *layout, const struct classad *details,
                       struct classad *ad)
{
    const struct expr *properties = classad_lookup(details, "ExecuteProps");
    struct error ours;
    AUTO(expr) *fixed = layout->fixed ? expr_parse(layout->fixed, SYNTAX_NEW, &ours) : NULL;

    if (fixed != NULL) {
        classad_update(ad, expr_ad(fixed));
    }
    for (const struct event_line *line = layout->lines; line->pattern != NULL; line++) {
        if (event_line_applies(line, details)) {
            copy_line(line, details, ad);
        }
    }
    if (layout->tail == TAIL_RESOURCES) {
        resource_table_copy(details, ad);
    } else if (layout->tail == TAIL_PROPERTIES && properties && expr_ad(properties)) {
        AUTO(classad) *shown = event_attributes_to_show(expr_ad(properties));
        AUTO(expr) *nested = expr_from_value(classad_value(shown));

        classad_set(ad, "ExecuteProps", nested);
    }
}

/* The event as XML and JSON have it. */
static struct classad *ad_of(const struct event_heading *heading, const struct classad *details,
                             const struct event_style *style)
{
    const struct event_layout *layout = event_layout_of(heading->kind);
    const bool shows_all = layout == NULL || layout->tail == TAIL_ATTRIBUTES;
    struct classad *ad = shows_all ? event_attributes_to_show(details) : classad_new();
    struct event_style markup = *style;
    AUTO_BUFFER time = { 0 };

    if (!shows_all) {
        copy_known(layout, details, ad);
    }
    markup.form = EVENTS_AS_JSON;
    event_write_time(heading->time_ms, &markup, &time);
    classad_set_string(ad, "MyType", layout ? layout->type : "FutureEvent");
    classad_set_integer(ad, "EventTypeNumber", heading->kind);
    classad_set_string(ad, "EventTime", time.data);
    classad_set_integer(ad, "Cluster", heading->id.cluster);
    classad_set_integer(ad, "Proc", heading->id.proc);
    classad_set_integer(ad, "Subproc", heading->subproc);
    return ad;
}

void event_write_styled(const struct event_heading *heading, const struct classad *details,
                        const struct event_style *style, struct buffer *out)
{
    if (style->form == EVENTS_AS_TEXT) {
        event_write_heading(heading, style, out);
        event_write_body(heading->kind, details, out);
        return;
    }

    AUTO(classad) *ad = ad_of(heading, details, style);

    classad_print_alone(ad, style->form == EVENTS_AS_XML ? AD_FORM_XML : AD_FORM_JSON, out);
}

struct classad *event_information_on(const struct event_heading *heading,
                                     const struct classad *details, const struct event_style *style)
{
    struct classad *ad = ad_of(heading, details, style);

    classad_set_integer(ad, "TriggerEventTypeNumber", heading->kind);
    classad_set_string(ad, "TriggerEventTypeName", event_layout_of(heading->kind)->constant);
    classad_set_integer(ad, "EventTypeNumber", EVENT_JOB_AD_INFORMATION);
    return ad;
}
