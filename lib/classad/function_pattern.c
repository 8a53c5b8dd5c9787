/* function_pattern.c - functions of regular expressions. */
#include "lib/classad/function.h"
#include "lib/classad/pattern.h"

enum {
    REPLACE_AS_TOLD,
    REPLACE_FIRST,
    REPLACE_ALL,
};

static struct value matches(const struct call *call)
{
    struct pattern *pattern =
        pattern_compile(call->arguments[0].string, function_string_or(call, 2, ""));

    return pattern != NULL ? pattern_matches(pattern, call->arguments[1].string) : value_error();
}

static struct value any_matches(const char *text, const char *options, const struct value *subjects,
                                size_t count)
{
    struct pattern *pattern = pattern_compile(text, options);
    struct value result = pattern != NULL ? value_boolean(false) : value_error();

    for (size_t i = 0; i < count && pattern != NULL; i++) {
        if (subjects[i].type == VALUE_UNDEFINED) {
            result = subjects[i];
            continue;
        }

        const struct value found = subjects[i].type == VALUE_STRING
                                       ? pattern_matches(pattern, subjects[i].string)
                                       : value_error();

        if (found.type == VALUE_ERROR || found.boolean) {
            return found;
        }
    }
    return result;
}

static struct value matches_in_list(const struct call *call)
{
    const struct list *list = call->arguments[1].list;
    struct value *subjects = evaluation_allocate(list->count * sizeof(*subjects));

    for (size_t i = 0; i < list->count; i++) {
        subjects[i] = evaluate_item(list, i);
    }
    return any_matches(call->arguments[0].string, function_string_or(call, 2, ""), subjects,
                       list->count);
}

static struct value matches_in_string_list(const struct call *call)
{
    size_t count = 0;
    const struct value *subjects =
        function_string_list(call->arguments[1].string, function_string_or(call, 2, ", "), &count);
    const struct value result =
        any_matches(call->arguments[0].string, function_string_or(call, 3, ""), subjects, count);

    return count == 0 && result.type != VALUE_ERROR ? value_undefined() : result;
}

static struct value replace(const struct call *call)
{
    const char *options = function_string_or(call, 3, "");
    struct pattern *pattern = pattern_compile(call->arguments[0].string, options);

    if (pattern == NULL) {
        return value_error();
    }
    return pattern_replace(
        pattern, call->arguments[1].string, call->arguments[2].string,
        (struct replacing){
            .keeps_rest = call->variant != REPLACE_AS_TOLD || pattern_has_option(options, 'f'),
            .repeats = call->variant == REPLACE_ALL || pattern_has_option(options, 'g'),
        });
}

const struct function pattern_functions[] = {
    { "regexp", "ss|s", .apply = matches },
    { "regexpMember", "sl|s", .apply = matches_in_list },
    { "stringList_regexpMember", "SS|SS", .apply = matches_in_string_list },
    { "regexps", "sss|s", .apply = replace, REPLACE_AS_TOLD },
    { "replace", "sss|s", .apply = replace, REPLACE_FIRST },
    { "replaceAll", "sss|s", .apply = replace, REPLACE_ALL },
    { 0 },
};
