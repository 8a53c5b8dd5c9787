#include "lib/classad/report_reader.h"

#include <string.h>

#include "lib/base/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* These choose the slots that an ad is for, under their own names. */
static bool is_selector(const char *name)
{
    static const char *const selectors[] = { "SlotMergeConstraint", "SlotName", "SlotTypeId",
                                             "SlotId" };

    for (size_t i = 0; i < COUNT_OF(selectors); i++) {
        if (text_equal_nocase(name, selectors[i])) {
            return true;
        }
    }
    return false;
}

int report_take_line(struct classad *ad, const char *prefix, char *line, struct error *error)
{
    char *value = text_trim(line);

    if (*value == '\0' || *value == '#') {
        return 0;
    }

    const char *name = text_trim(strsep(&value, "="));
    AUTO_FREE char *full_name = xasprintf("%s%s", is_selector(name) ? "" : prefix, name);

    if (value == NULL || *name == '\0' || !classad_is_plain_name(full_name)) {
        return error_set(error, "\"%.80s\" does not begin a line of the form Name = value", name);
    }
    if (classad_set_text(ad, full_name, value, error) < 0) {
        return error_prefix(error, "%s is not a ClassAd expression (a string needs its quotes)",
                            name);
    }
    return 0;
}

static void complain(struct report_reader *reader, const struct error *why)
{
    if (!reader->has_complained) {
        reader->has_complained = true;
        reader->complain(why, reader->context);
    }
}

static void forget_ad(struct report_reader *reader)
{
    classad_unref(TAKE(reader->ad));
    reader->ad_bytes = 0;
    reader->has_complained = false;
}

/* An update is sent at once in any case, so "update:" asks for nothing more. */
static void end_ad(struct report_reader *reader, const char *after_dash)
{
    AUTO_STRINGS words = { 0 };

    text_split(after_dash, " \t", &words);

    const bool has_tag = words.count > 0 && text_after_nocase(words.items[0], "update:") == NULL;

    if (reader->ad != NULL && classad_own_count(reader->ad) > 0) {
        reader->take_ad(has_tag ? words.items[0] : "", reader->ad, reader->context);
    }
    forget_ad(reader);
}

static void end_line(struct report_reader *reader)
{
    AUTO_FREE char *whole = buffer_take(&reader->line);
    char *line = text_trim(whole + (text_after(whole, BYTE_ORDER_MARK) ? 3 : 0));
    struct error error;

    reader->ad = reader->ad ?: classad_new();
    if (*line == '-') {
        end_ad(reader, line + 1);
    } else if (reader->ad_bytes > REPORT_LIMIT_BYTES) {
        error_set(&error, "an ad is longer than the limit of %d bytes", REPORT_LIMIT_BYTES);
        complain(reader, &error);
    } else if (report_take_line(reader->ad, reader->prefix, line, &error) < 0) {
        complain(reader, &error);
    }
}

void report_reader_feed(struct report_reader *reader, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        reader->ad_bytes++;
        if (bytes[i] == '\n' || bytes[i] == '\r') {
            end_line(reader);
        } else if (reader->line.length < REPORT_LIMIT_BYTES) {
            buffer_add_char(&reader->line, bytes[i]);
        }
    }
}

void report_reader_end(struct report_reader *reader, bool drops_last_ad)
{
    if (!drops_last_ad) {
        end_line(reader);
        end_ad(reader, "");
    }
    buffer_release(&reader->line);
    forget_ad(reader);
}
