/* function_environment.c - functions of a job's arguments, environment and user. */
#include <pwd.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/base/words.h"
#include "lib/classad/evaluate.h"
#include "lib/classad/function.h"
#include "lib/classad/limits.h"

enum {
    STEPS_PER_BYTE = 2,
    STEPS_PER_ACCOUNT = EVALUATION_MAX_STEPS / 10, /* the answer may come over the network */
};

static bool pay_for(const char *text)
{
    return evaluation_spend(strlen(text) * STEPS_PER_BYTE);
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(map_key(*(struct map_entry *const *)a), map_key(*(struct map_entry *const *)b));
}

/* Of NAME=value settings, the last for each name, sorted. */
static struct value environment_of(const struct strings *settings)
{
    AUTO_MAP latest = { 0 };

    for (size_t i = 0; i < settings->count; i++) {
        const char *setting = settings->items[i];
        AUTO_FREE char *name = xstrndup(setting, strcspn(setting, "="));

        if (*name == '\0' || strchr(setting, '=') == NULL) {
            return value_error();
        }
        map_put(&latest, name, settings->items[i]);
    }

    struct map_entry **sorted = evaluation_allocate(map_count(&latest) * sizeof(*sorted));
    struct buffer *text = evaluation_scratch();
    size_t count = 0;

    MAP_FOREACH(entry, &latest) {
        sorted[count++] = entry;
    }
    qsort(sorted, count, sizeof(*sorted), compare_keys);
    for (size_t i = 0; i < count; i++) {
        words_add(text, map_value(sorted[i]));
    }
    return evaluation_string(text->data, text->length);
}

/* The old syntax parts settings with semicolons, or with bars if it starts with one. */
static struct value convert_environment(const struct call *call)
{
    const char *text = call->arguments[0].string;
    AUTO_STRINGS pieces = { 0 };
    AUTO_STRINGS settings = { 0 };

    if (!pay_for(text)) {
        return value_error();
    }
    text_split(text, *text == '|' ? "|\n" : ";\n", &pieces);
    ARRAY_FOREACH(piece, &pieces) {
        const char *setting = *piece + strspn(*piece, WORD_BLANKS);

        if (*setting != '\0') {
            strings_add(&settings, setting);
        }
    }
    return environment_of(&settings);
}

static struct value merge_environments(const struct call *call)
{
    AUTO_STRINGS settings = { 0 };

    for (size_t i = 0; i < call->count; i++) {
        const struct value part = call->arguments[i];

        if (part.type != VALUE_UNDEFINED && (part.type != VALUE_STRING || !pay_for(part.string) ||
                                             words_split(part.string, &settings) != NULL)) {
            return value_error();
        }
    }
    return environment_of(&settings);
}

/* 1 for the syntax without quoting, 2 for the one with it, and 0 for neither. */
static int64_t syntax_version(const struct call *call)
{
    const int64_t version = call->count > 1 ? call->arguments[1].integer : 2;

    return version == 1 || version == 2 ? version : 0;
}

static struct value arguments_to_list(const struct call *call)
{
    const char *text = call->arguments[0].string;
    AUTO_STRINGS words = { 0 };

    if (syntax_version(call) == 0 || !pay_for(text)) {
        return value_error();
    }
    if (syntax_version(call) == 1) {
        text_split(text, WORD_BLANKS, &words);
    } else if (words_split(text, &words) != NULL) {
        return value_error();
    }

    struct value *items = evaluation_allocate(words.count * sizeof(*items));

    for (size_t i = 0; i < words.count; i++) {
        items[i] = evaluation_string(words.items[i], strlen(words.items[i]));
    }
    return evaluation_list(items, words.count);
}

static struct value list_to_arguments(const struct call *call)
{
    const struct list *list = call->arguments[0].list;
    const int64_t version = syntax_version(call);
    AUTO_BUFFER text = { 0 };

    for (size_t i = 0; i < list->count; i++) {
        const struct value word = evaluate_item(list, i);

        if (word.type != VALUE_STRING || !pay_for(word.string)) {
            return value_error();
        }
        if (version == 2) {
            words_add(&text, word.string);
        } else if (*word.string != '\0' && strpbrk(word.string, WORD_BLANKS) == NULL) {
            buffer_printf(&text, "%s%s", i > 0 ? " " : "", word.string);
        } else {
            return value_error();
        }
    }
    return version != 0 ? evaluation_string(text.data, text.length) : value_error();
}

static bool may_wait = true;

void evaluate_without_waiting(void)
{
    may_wait = false;
}

static struct value user_home(const struct call *call)
{
    const struct value user = call->arguments[0];
    const char *otherwise = function_string_or(call, 1, "");
    const bool looks_up =
        may_wait && user.type == VALUE_STRING && evaluation_spend(STEPS_PER_ACCOUNT);
    const struct passwd *account = looks_up ? getpwnam(user.string) : NULL;

    if (account != NULL) {
        return evaluation_string(account->pw_dir, strlen(account->pw_dir));
    }
    if (*otherwise != '\0') {
        return value_string(otherwise);
    }
    return user.type == VALUE_STRING || user.type == VALUE_UNDEFINED ? value_undefined()
                                                                     : value_error();
}

const struct function environment_functions[] = {
    { "envV1ToV2", "s", .apply = convert_environment },
    { "mergeEnvironment", "|.*", .apply = merge_environments },
    { "argsToList", "S|I", .apply = arguments_to_list },
    { "listToArgs", "L|I", .apply = list_to_arguments },
    { "userHome", ".|.", .apply = user_home },
    /* A reconfiguration may change its answer, so none is kept for good. */
    { "userMap", "..|..", .apply = function_user_map, .reads = READS_CLOCK },
    { 0 },
};
