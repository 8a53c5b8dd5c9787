/* function_string.c - functions of strings. */
#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "lib/classad/function.h"
#include "lib/classad/limits.h"

/* Undefined pieces are left out; the others are strings. */
static struct value joined(const struct value *pieces, size_t count, const char *separator)
{
    const size_t separator_length = strlen(separator);
    struct buffer *text = evaluation_scratch();
    size_t added = 0;

    for (size_t i = 0; i < count && text->length <= EVALUATION_MAX_BYTES; i++) {
        if (pieces[i].type == VALUE_STRING) {
            buffer_add(text, separator, added++ > 0 ? separator_length : 0);
            buffer_add_text(text, pieces[i].string);
        }
    }
    return added == 0 && count > 0 ? value_undefined()
                                   : evaluation_string(text->data, text->length);
}

static struct value concatenate(const struct call *call)
{
    return joined(call->arguments, call->count, "");
}

/* join(separator, piece...), join(separator, list) or join(list). */
static struct value join(const struct call *call)
{
    if (call->count == 0) {
        return value_string("");
    }

    const struct value last = call->arguments[call->count - 1];
    const struct list *list = call->count <= 2 && last.type == VALUE_LIST ? last.list : NULL;
    const struct value separator =
        list != NULL && call->count == 1 ? value_string("") : function_text_of(call->arguments[0]);
    const size_t count = list != NULL ? list->count : call->count - 1;
    struct value *pieces = evaluation_allocate(count * sizeof(*pieces));

    if (separator.type == VALUE_ERROR || (separator.type == VALUE_UNDEFINED && count == 0)) {
        return separator;
    }
    for (size_t i = 0; i < count; i++) {
        pieces[i] =
            function_text_of(list != NULL ? evaluate_item(list, i) : call->arguments[i + 1]);
        if (pieces[i].type == VALUE_ERROR) {
            return pieces[i];
        }
    }
    return joined(pieces, count, separator.type == VALUE_STRING ? separator.string : "");
}

/* A negative offset counts from the end, and a negative length leaves that many off it. */
static struct value substring(const struct call *call)
{
    const char *text = call->arguments[0].string;
    const int64_t size = (int64_t)strlen(text);
    const int64_t offset = call->arguments[1].integer;
    const int64_t start = offset < 0 ? MAX(size + offset, 0) : MIN(offset, size);
    const int64_t rest = size - start;
    const int64_t length = call->count > 2 ? call->arguments[2].integer : rest;

    return evaluation_string(text + start, length < 0 ? MAX(rest + length, 0) : MIN(length, rest));
}

static struct value change_case(const struct call *call)
{
    struct buffer *text = evaluation_scratch();

    buffer_add_text(text, call->arguments[0].string);
    for (size_t i = 0; i < text->length; i++) {
        const unsigned char letter = text->data[i];

        text->data[i] = (char)(call->variant ? toupper(letter) : tolower(letter));
    }
    return evaluation_string(text->data, text->length);
}

static struct value sign_of(int order)
{
    return value_integer((order > 0) - (order < 0));
}

static struct value compare(const struct call *call)
{
    return sign_of((call->variant ? strcasecmp : strcmp)(call->arguments[0].string,
                                                         call->arguments[1].string));
}

/* The variant is the comparison, or OP_NONE for the order itself. */
static struct value compare_versions(const struct call *call)
{
    const struct value order =
        sign_of(strverscmp(call->arguments[0].string, call->arguments[1].string));

    return call->variant == OP_NONE ? order
                                    : operator_binary(call->variant, order, value_integer(0));
}

static struct value version_in_range(const struct call *call)
{
    const char *version = call->arguments[0].string;

    return value_boolean(strverscmp(call->arguments[1].string, version) <= 0 &&
                         strverscmp(version, call->arguments[2].string) <= 0);
}

/* The variant is the half that a name without an @ is. */
static struct value split_name(const struct call *call)
{
    const char *name = call->arguments[0].string;
    const char *at = strchr(name, '@');
    struct value *halves = evaluation_allocate(2 * sizeof(*halves));

    if (at != NULL) {
        halves[0] = evaluation_string(name, at - name);
        halves[1] = value_string(at + 1);
    } else {
        halves[call->variant] = value_string(name);
        halves[1 - call->variant] = value_string("");
    }
    return evaluation_list(halves, 2);
}

const struct function string_functions[] = {
    { "strcat", "|t*", .apply = concatenate },
    { "join", "|.*", .apply = join },
    { "substr", "si|i", .apply = substring },
    { "toUpper", "t", .apply = change_case, true },
    { "toLower", "t", .apply = change_case, false },
    { "strcmp", "tt", .apply = compare, false },
    { "stricmp", "tt", .apply = compare, true },
    { "versioncmp", "tt", .apply = compare_versions, OP_NONE },
    { "versionGT", "tt", .apply = compare_versions, OP_GREATER },
    { "versionGE", "tt", .apply = compare_versions, OP_AT_LEAST },
    { "versionLT", "tt", .apply = compare_versions, OP_LESS },
    { "versionLE", "tt", .apply = compare_versions, OP_AT_MOST },
    { "versionEQ", "tt", .apply = compare_versions, OP_EQUAL },
    { "version_in_range", "Ttt", .apply = version_in_range },
    { "splitUserName", "S", .apply = split_name, 0 },
    { "splitSlotName", "S", .apply = split_name, 1 },
    { 0 },
};
