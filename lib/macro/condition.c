/* condition.c - what may follow `if`: a truth value, `defined NAME` or `version OP X.Y.Z`, each
 * perhaps after a "!". Macros in it are expanded first. */
#include <string.h>

#include "lib/base/text.h"
#include "lib/base/version.h"
#include "lib/macro/expand.h"
#include "lib/macro/internal.h"

enum {
    VERSION_PARTS = 3
};

static bool read_truth(const char *text, bool *holds)
{
    double number = 0;

    if (text_to_real(text, &number)) {
        *holds = number != 0;
        return true;
    }
    return macro_to_boolean(text, holds);
}

static bool has_template(struct macro_table *table, const char *text)
{
    AUTO_STRINGS words = { 0 };
    struct error absent;

    text_split(text, ": \t", &words);
    return words.count == 2 && table->dialect->template != NULL &&
           table->dialect->template(words.items[0], words.items[1], table->context, &absent);
}

static int decide_defined(struct macro_table *table, const char *name, bool *holds,
                          struct error *error)
{
    const char *template = after_word(name, "use");
    const struct macro *macro = NULL;
    bool ignored = false;

    if (template != NULL && *template != '\0') {
        *holds = has_template(table, template);
        return 0;
    }
    if (strpbrk(name, " \t&|=<>!") != NULL) {
        return error_set(error, "`defined` takes one name, not \"%.80s\"", name);
    }

    const char *value = macro_resolve(table, name, &macro, &ignored);

    /* `defined $(X)` holds too if X is a number or a truth value. */
    *holds = (value != NULL && *value != '\0') || read_truth(name, &ignored);
    return 0;
}

/* Returns how many parts X.Y or X.Y.Z has, or 0 for anything else. */
static size_t read_version(const char *text, int64_t parts[VERSION_PARTS])
{
    AUTO_STRINGS pieces = { 0 };

    text_split(text, ".", &pieces);
    for (size_t i = 0; i < pieces.count; i++) {
        if (i == VERSION_PARTS || !text_to_integer(pieces.items[i], 0, INT32_MAX, &parts[i])) {
            return 0;
        }
    }
    return pieces.count >= 2 ? pieces.count : 0;
}

/* Only the parts that are written are compared, so that 8.2.3 equals 8.2. */
static int decide_version(const char *text, bool *holds, struct error *error)
{
    static const struct {
        const char *sign;
        bool if_older, if_same, if_newer;
    } comparisons[] = {
        { "==", false, true, false }, { "!=", true, false, true }, { "<=", true, true, false },
        { ">=", false, true, true },  { "<", true, false, false }, { ">", false, false, true },
    };
    int64_t ours[VERSION_PARTS] = { 0 };
    int64_t theirs[VERSION_PARTS] = { 0 };

    (void)read_version(CONDOR_VERSION_NUMBER, ours);
    for (size_t i = 0; i < COUNT_OF(comparisons); i++) {
        const char *rest = text_after(text, comparisons[i].sign);
        const size_t count = rest ? read_version(skip_blanks(rest), theirs) : 0;
        int64_t order = 0;

        for (size_t part = 0; part < count && order == 0; part++) {
            order = ours[part] - theirs[part];
        }
        if (count > 0) {
            *holds = order < 0   ? comparisons[i].if_older
                     : order > 0 ? comparisons[i].if_newer
                                 : comparisons[i].if_same;
            return 0;
        }
    }
    return error_set(error, "write a test of the version as `if version >= 9.0.1`");
}

static int decide(struct macro_table *table, const char *text, bool *holds, struct error *error)
{
    const char *name = after_word(text, "defined");
    const char *comparison = after_word(text, "version");

    if (name != NULL) {
        return decide_defined(table, name, holds, error);
    }
    if (comparison != NULL) {
        return decide_version(comparison, holds, error);
    }
    *holds = false;
    if (*text == '\0' || read_truth(text, holds)) {
        return 0;
    }
    return error_set(error,
                     "\"%.80s\" is not a condition; write true, false, a number, `defined NAME` "
                     "or `version >= X.Y`, or compute one with $INT(expression)",
                     text);
}

int condition_decide(struct macro_table *table, const char *text, const struct macro_origin *origin,
                     bool *holds, struct error *error)
{
    AUTO_BUFFER expanded = { 0 };

    if (*text == '\0') {
        error_set(error, "the condition is missing");
        return macro_blame(origin, error);
    }
    if (macro_expand(table, text, origin, &expanded, NULL, error) < 0) {
        return -1;
    }

    AUTO_FREE char *whole = buffer_take(&expanded);
    const char *condition = text_trim(whole);
    const bool is_negated = *condition == '!';

    if (decide(table, skip_blanks(condition + is_negated), holds, error) < 0) {
        return macro_blame(origin, error);
    }
    *holds = *holds != is_negated;
    return 0;
}
