#include "lib/config/knob.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/array.h"
#include "lib/base/error.h"
#include "lib/base/text.h"

enum {
    INDEX_SLOTS = 1024
};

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

/* Every command builds this, so it allocates nothing and hashes little. */
struct knob_index {
    uint16_t plain[INDEX_SLOTS]; /* a row's number plus one, or 0 */
    uint16_t patterns[INDEX_SLOTS];
    size_t pattern_count;
};

static size_t first_slot(const char *name)
{
    const size_t length = strlen(name);
    const uint32_t sample = (name[0] & 0x1f) | (name[length / 2] & 0x1f) << 5 |
                            (name[length - (length > 0)] & 0x1f) << 10 | (uint32_t)length << 15;

    return (sample * UINT32_C(0x9e3779b1) >> 16) % INDEX_SLOTS;
}

static void build_index(struct knob_index *index)
{
    ASSERT(knob_count < INDEX_SLOTS);
    for (size_t row = 0; row < knob_count; row++) {
        size_t slot = first_slot(knob_table[row].name);

        if (strchr(knob_table[row].name, '<') != NULL) {
            index->patterns[index->pattern_count++] = (uint16_t)row;
            continue;
        }
        while (index->plain[slot] != 0) {
            slot = (slot + 1) % INDEX_SLOTS;
        }
        index->plain[slot] = (uint16_t)(row + 1);
    }
}

const struct knob *knob_find(const char *name)
{
    static struct knob_index index;

    if (index.pattern_count == 0) {
        build_index(&index);
    }
    for (size_t slot = first_slot(name); index.plain[slot] != 0; slot = (slot + 1) % INDEX_SLOTS) {
        if (text_equal_nocase(knob_table[index.plain[slot] - 1].name, name)) {
            return &knob_table[index.plain[slot] - 1];
        }
    }
    for (size_t i = 0; i < index.pattern_count; i++) {
        if (knob_pattern_fits(knob_table[index.patterns[i]].name, name)) {
            return &knob_table[index.patterns[i]];
        }
    }
    return NULL;
}
