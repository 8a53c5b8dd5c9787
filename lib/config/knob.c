#include "lib/config/knob.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/array.h"
#include "lib/base/map.h"
#include "lib/base/text.h"

const char *const knob_levels[] = {
    "READ",
    "WRITE",
    "ADMINISTRATOR",
    "DAEMON",
    "NEGOTIATOR",
    "ADVERTISE_STARTD",
    "ADVERTISE_SCHEDD",
    "ADVERTISE_MASTER",
    NULL,
};

static const char *const subsystems[] = {
    "MASTER", "COLLECTOR", "NEGOTIATOR", "SCHEDD", "SHADOW",      "STARTD",      "STARTER",
    "TOOL",   "SUBMIT",    "DAGMAN",     "PROCD",  "SHARED_PORT", "GRIDMANAGER", "JOB_ROUTER",
    "CREDD",  "DEFRAG",    "HAD",        "KBDD",   "REPLICATION", "ROOSTER",     NULL,
};

static bool fits_after_one_of(const char *const *words, const char *pattern, const char *name)
{
    for (; *words != NULL; words++) {
        const char *rest = text_after_nocase(name, *words);

        if (rest != NULL && knob_pattern_fits(pattern, rest)) {
            return true;
        }
    }
    return false;
}

bool knob_pattern_fits(const char *pattern, const char *name)
{
    for (; *pattern != '<'; pattern++, name++) {
        if (toupper((unsigned char)*pattern) != toupper((unsigned char)*name)) {
            return false;
        }
        if (*pattern == '\0') {
            return true;
        }
    }

    const char *rest = strchrnul(pattern, '>') + 1;

    if (text_after(pattern, "<level>")) {
        return fits_after_one_of(knob_levels, rest, name);
    }
    if (text_after(pattern, "<subsys>")) {
        return fits_after_one_of(subsystems, rest, name);
    }

    const size_t longest = text_after(pattern, "<n>") ? strspn(name, "0123456789") : strlen(name);

    for (size_t length = longest; length > 0; length--) {
        if (knob_pattern_fits(rest, name + length)) {
            return true;
        }
    }
    return false;
}

const struct knob *knob_find(const char *name)
{
    static struct map plain = { .ignores_case = true };
    static ARRAY(const struct knob *) patterns;

    for (size_t i = map_count(&plain) + patterns.count; i < knob_count; i++) {
        if (strchr(knob_table[i].name, '<') != NULL) {
            ARRAY_PUSH(&patterns, &knob_table[i]);
        } else {
            map_put(&plain, knob_table[i].name, (void *)&knob_table[i]);
        }
    }

    const struct knob *knob = map_get(&plain, name);

    for (size_t i = 0; i < patterns.count && knob == NULL; i++) {
        knob = knob_pattern_fits(patterns.items[i]->name, name) ? patterns.items[i] : NULL;
    }
    return knob;
}
