#include "lib/job/environment.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/arguments.h"

/* The plain syntax may open with its own separator, as in |A=1|B=2. */
static void split_plain(const char *text, char separator, struct strings *found)
{
    AUTO_STRINGS pieces = { 0 };

    if (*text != '\0' && strchr("!#%&*+,-/:;<>?@^`|~", *text) != NULL) {
        separator = *text;
    }
    text_split(text, (const char[]){ '\n', separator, '\0' }, &pieces);
    ARRAY_FOREACH(piece, &pieces) {
        const char *entry = *piece + strspn(*piece, " \t\r");

        if (*entry != '\0') {
            strings_add(found, entry);
        }
    }
}

static void drop_overridden(struct strings *entries)
{
    AUTO_MAP places = { 0 };
    size_t kept = 0;

    ARRAY_FOREACH(entry, entries) {
        char *text = *entry;
        AUTO_FREE char *name = xstrndup(text, strcspn(text, "="));
        char **place = map_get(&places, name);

        if (place == NULL) {
            place = &entries->items[kept++];
            map_put(&places, name, place);
        } else {
            free(*place);
        }
        *place = text;
    }
    entries->count = kept;
}

/* Moves the `found` entries into `entries`. */
static int merge(struct strings *found, bool keeps_references, struct strings *entries,
                 struct error *error)
{
    ARRAY_FOREACH(entry, found) {
        const bool is_reference = keeps_references && strstr(*entry, "$$(") != NULL;

        if (**entry == '=' || (strchr(*entry, '=') == NULL && !is_reference)) {
            return error_set(error,
                             "the entry \"%.60s\" is not NAME=value; write the whole value as "
                             "\"A=1 B='two words'\", with no blanks around =",
                             *entry);
        }
    }
    ARRAY_FOREACH(entry, found) {
        ARRAY_PUSH(entries, TAKE(*entry));
    }
    drop_overridden(entries);
    return 0;
}

int environment_from_submit(const char *value, struct strings *entries, struct error *error)
{
    AUTO_STRINGS found = { 0 };

    if (!arguments_are_quoted(value)) {
        split_plain(value, ';', &found);
    } else if (arguments_from_submit(value, &found, error) < 0) {
        return -1;
    }
    return merge(&found, true, entries, error);
}

static int split_attribute(const struct classad *job, struct strings *found, struct error *error)
{
    struct value value = classad_evaluate(job, "Environment", NULL);

    if (value.type == VALUE_STRING) {
        return arguments_split(value.string, found, error);
    }
    if (value.type == VALUE_UNDEFINED) {
        value = classad_evaluate(job, "Env", NULL);
    }
    if (value.type == VALUE_STRING) {
        split_plain(value.string, *classad_string(job, "EnvDelim", ";"), found);
    } else if (value.type != VALUE_UNDEFINED) {
        return error_set(error, "it is not a string");
    }
    return 0;
}

int environment_from_ad(const struct classad *job, struct strings *entries, struct error *error)
{
    AUTO_STRINGS found = { 0 };

    if (split_attribute(job, &found, error) < 0 || merge(&found, false, entries, error) < 0) {
        return error_prefix(error, "cannot read the job's environment");
    }
    return 0;
}
