#include "lib/submit/values.h"
#include "lib/job/mail_address.h"

#include <ctype.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define DIGITS "0123456789"

size_t curly_quote_length(const char *text)
{
    static const char *const marks[] = { "\u2018", "\u2019", "\u201a", "\u201c",
                                         "\u201d", "\u201e", "\u00ab", "\u00bb" };

    for (size_t i = 0; (unsigned char)*text > 0x7f && i < COUNT_OF(marks); i++) {
        if (text_after(text, marks[i]) != NULL) {
            return strlen(marks[i]);
        }
    }
    return 0;
}

bool is_attribute_name(const char *text)
{
    const char *end = text;

    while (isalnum((unsigned char)*end) || *end == '_') {
        end++;
    }
    return *end == '\0' && end > text && !isdigit((unsigned char)*text);
}

static const char *expression_remedy(const char *text)
{
    for (const char *at = text; *at != '\0'; at++) {
        if (curly_quote_length(at) > 0) {
            return "replace the curly quotes with straight ones";
        }
    }
    if (strstr(text, " #") != NULL) {
        return "put the comment on a line of its own";
    }
    return "write a ClassAd expression, with any text in double quotes";
}

const struct expr *setting_expression(struct draft *draft, const struct setting *setting)
{
    struct error error;
    const struct expr *expr = setting != NULL ? draft_parse(draft, setting->text, &error) : NULL;

    if (setting != NULL && expr == NULL) {
        draft_refuse(draft, setting, "%s; %s", error.message, expression_remedy(setting->text));
    }
    return expr;
}

/* The value of text that reads no attribute; otherwise an error or undefined. */
static struct value constant_value(struct draft *draft, const char *text)
{
    struct error error;
    const struct expr *expr = draft_parse(draft, text, &error);

    return expr != NULL ? expr_evaluate(expr, NULL, NULL) : value_error();
}

bool setting_boolean(struct draft *draft, const struct setting *setting, bool otherwise)
{
    bool boolean = otherwise;

    if (setting == NULL) {
        return otherwise;
    }
    if (word_is_among(setting->text, TRUE_WORDS " " FALSE_WORDS)) {
        return word_is_among(setting->text, TRUE_WORDS);
    }
    if (!value_to_boolean(constant_value(draft, setting->text), &boolean)) {
        draft_refuse(draft, setting, "this is neither true nor false; write one of them");
    }
    return boolean;
}

int64_t setting_integer(struct draft *draft, const struct setting *setting, int64_t lowest,
                        int64_t otherwise)
{
    int64_t integer = 0;

    if (setting == NULL) {
        return otherwise;
    }
    if (!text_to_integer(setting->text, INT64_MIN, INT64_MAX, &integer) &&
        !value_to_integer(constant_value(draft, setting->text), &integer)) {
        draft_refuse(draft, setting, "this is not a whole number; write one, in digits alone");
        return otherwise;
    }
    if (integer < lowest) {
        draft_refuse(draft, setting, "this is too small; write %" PRId64 " or more", lowest);
        return otherwise;
    }
    return integer;
}

void add_unquoted(struct buffer *out, const char *text)
{
    const size_t length = strlen(text);

    if (length >= 2 && text[0] == '"' && text[length - 1] == '"') {
        buffer_add(out, text + 1, length - 2);
    } else {
        buffer_add(out, text, length);
    }
}

void split_at_commas(const char *text, struct strings *items)
{
    AUTO_BUFFER list = { 0 };

    add_unquoted(&list, text);
    for (char *rest = list.data, *item = NULL; (item = strsep(&rest, ",\n")) != NULL;) {
        if (*(item = text_trim(item)) != '\0') {
            strings_add(items, item);
        }
    }
}

void add_joined(struct buffer *out, const struct strings *items)
{
    for (size_t i = 0; i < items->count; i++) {
        buffer_add_text(out, i > 0 ? "," : "");
        buffer_add_text(out, items->items[i]);
    }
}

void add_enclosed(struct buffer *out, const struct expr *expr)
{
    buffer_add_char(out, '(');
    expr_print(expr, SYNTAX_OLD, out);
    buffer_add_char(out, ')');
}

bool size_parse(const char *text, int64_t unit_bytes, int64_t *size)
{
    static const char prefixes[] = "KMGTP";
    const size_t length = strspn(text, DIGITS ".");
    AUTO_FREE char *digits = xstrndup(text, length);
    const char *unit = text + length + strspn(text + length, " \t");
    const char *prefix = *unit != '\0' ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    double number = 0;

    if (!text_to_real(digits, &number)) {
        return false;
    }
    if (prefix != NULL && (unit[1] == '\0' || word_is_among(unit + 1, "B iB i"))) {
        number *= (double)(INT64_C(1) << 10 * (prefix - prefixes + 1)) / (double)unit_bytes;
    } else if (text_equal_nocase(unit, "B")) {
        number /= (double)unit_bytes;
    } else if (*unit != '\0') {
        return false;
    }
    if (number >= (double)INT64_MAX) {
        return false;
    }
    *size = (int64_t)number; /* rounded up without ceil, for which libm would be loaded */
    *size += (double)*size < number;
    return true;
}

void parse_string(struct draft *draft, struct setting *setting)
{
    draft_set_string(draft, setting->attribute, setting->text);
}

void parse_label(struct draft *draft, struct setting *setting)
{
    AUTO_BUFFER label = { 0 };

    add_unquoted(&label, setting->text);
    draft_set_string(draft, setting->attribute, buffer_text(&label));
}

void parse_list(struct draft *draft, struct setting *setting)
{
    AUTO_STRINGS items = { 0 };
    AUTO_BUFFER list = { 0 };

    text_split(setting->text, LIST_SEPARATORS "\"", &items);
    add_joined(&list, &items);
    draft_set_string(draft, setting->attribute, buffer_text(&list));
}

void parse_file_list(struct draft *draft, struct setting *setting)
{
    AUTO_STRINGS items = { 0 };
    AUTO_BUFFER list = { 0 };

    split_at_commas(setting->text, &items);
    add_joined(&list, &items);
    draft_set_string(draft, setting->attribute, buffer_text(&list));
}

void parse_expression(struct draft *draft, struct setting *setting)
{
    draft_set(draft, setting->attribute, setting_expression(draft, setting));
}

void parse_boolean(struct draft *draft, struct setting *setting)
{
    draft_set_boolean(draft, setting->attribute, setting_boolean(draft, setting, false));
}

void parse_integer(struct draft *draft, struct setting *setting)
{
    draft_set_integer(draft, setting->attribute, setting_integer(draft, setting, INT64_MIN, 0));
}

void parse_count(struct draft *draft, struct setting *setting)
{
    draft_set_integer(draft, setting->attribute, setting_integer(draft, setting, 0, 0));
}

void parse_signal(struct draft *draft, struct setting *setting)
{
    const char *bare = text_after_nocase(setting->text, "SIG");
    int64_t number = 0;

    (void)text_to_integer(setting->text, 1, NSIG - 1, &number);
    for (int candidate = 1; candidate < NSIG; candidate++) {
        const char *name = sigabbrev_np(candidate);

        if (name != NULL &&
            (candidate == number || text_equal_nocase(name, bare ? bare : setting->text))) {
            AUTO_FREE char *full_name = xasprintf("SIG%s", name);

            draft_set_string(draft, setting->attribute, full_name);
            return;
        }
    }
    draft_refuse(draft, setting, "there is no such signal; write one such as SIGTERM or 15");
}

static bool names_program(struct draft *draft, const char *knob)
{
    const char *path = draft_knob(draft, knob);

    return path != NULL && (*path != '/' || access(path, X_OK) == 0);
}

void parse_addresses(struct draft *draft, struct setting *setting)
{
    AUTO_STRINGS addresses = { 0 };

    text_split(setting->text, MAIL_ADDRESS_SEPARATORS, &addresses);
    ARRAY_FOREACH(address, &addresses) {
        if (!mail_address_is_usable(*address)) {
            draft_warn(draft, setting, "%s is not an e-mail address, and gets nothing", *address);
        }
    }
    parse_string(draft, setting);
}

void parse_notification(struct draft *draft, struct setting *setting)
{
    static const char *const levels[] = { "never", "always", "complete", "error", "start" };

    for (size_t level = 0; level < COUNT_OF(levels); level++) {
        if (text_equal_nocase(setting->text, levels[level])) {
            draft_set_integer(draft, setting->attribute, (int64_t)level);
            if (level > 0 && !draft->request->is_dry_run && !names_program(draft, "SENDMAIL") &&
                !names_program(draft, "MAIL")) {
                draft_warn(draft, setting,
                           "this host cannot send e-mail, since neither SENDMAIL nor MAIL names a "
                           "program");
            }
            return;
        }
    }
    draft_refuse(draft, setting, "no such choice; write Never, Always, Complete, Error or Start");
}

void parse_cron_field(struct draft *draft, struct setting *setting)
{
    if (setting->text[strspn(setting->text, DIGITS "*,-/ ")] != '\0') {
        draft_refuse(draft, setting, "this is not a field of a crontab; write *, 5, 1-5 or */15");
    }
    parse_string(draft, setting);
}

void parse_cuda_version(struct draft *draft, struct setting *setting)
{
    const size_t length = strcspn(setting->text, ".");
    AUTO_FREE char *first = xstrndup(setting->text, length);
    const char *second = setting->text[length] == '.' ? setting->text + length + 1 : "0";
    /* The older command has its own way to fold a version into one number. */
    const int64_t minor_weight = text_equal(setting->command->name, "cuda_version") ? 1 : 10;
    int64_t major = 0;
    int64_t minor = 0;

    if (!text_to_integer(first, 0, INT32_MAX, &major) || !text_to_integer(second, 0, 99, &minor)) {
        draft_refuse(draft, setting, "this is not a version; write one such as 12.1");
    }
    draft_set_integer(draft, setting->attribute,
                      major >= 1000 ? major : major * 1000 + minor * minor_weight);
}

void parse_custom(struct draft *draft, struct setting *setting)
{
    struct error error;

    if (*setting->text == '\0') {
        classad_set_formula(draft->ad, setting->attribute, "undefined");
    } else if (classad_set_text(draft->ad, setting->attribute, setting->text, &error) < 0) {
        draft_refuse(draft, setting, "%s; %s", error.message, expression_remedy(setting->text));
    }
}

void parse_nothing(struct draft *draft, struct setting *setting)
{
    (void)draft;
    (void)setting;
}
