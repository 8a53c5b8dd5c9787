#include "lib/classad/name.h"

#include <ctype.h>
#include <string.h>

#include "lib/classad/lexer.h"

enum {
    RECENT_NAMES = 251,
    ABSENT_NAMES = 101,
    LONGEST_LINGERING = 128,
};

static struct intern_table names;

/* Keys, by the address of the text that was asked for. Most are constants in the program, asked for
 * again and again, and comparing one is quicker than hashing it. */
static struct name *recent[RECENT_NAMES];

/* The same for texts that were no name. Each holds only until another name is added. */
static struct absence {
    uint64_t added_count;
    char text[32];
} absent[ABSENT_NAMES];
static uint64_t added_count;

static struct name *find(struct intern_key spelling)
{
    struct interned *entry = intern_find(&names, spelling);

    return entry != NULL ? INTERNED_OWNER(struct name, entry) : NULL;
}

static struct intern_key lower_case(const char *text, size_t length, char *room)
{
    for (size_t i = 0; i < length; i++) {
        room[i] = (char)tolower((unsigned char)text[i]);
    }
    return intern_key(room, length);
}

/* With no `key`, the name is its own. */
static struct name *add(struct intern_key spelling, struct name *key)
{
    struct name *name = xcalloc(1, sizeof(*name) + spelling.length + 1);

    intern_add(&names, &name->interned, spelling);
    added_count++;
    name->key = key != NULL ? key : name;
    name->is_plain = lexer_is_plain_name(spelling.text, spelling.length);
    return name;
}

static void linger(struct name *name)
{
    struct interned *oldest = intern_linger(&names, name != NULL ? &name->interned : NULL);

    if (oldest != NULL) {
        name_unref(INTERNED_OWNER(struct name, oldest));
    }
}

void name_forget_unused(void)
{
    for (size_t i = 0; i < INTERN_LINGERING; i++) {
        linger(NULL);
    }
}

struct name *name_intern(const char *text, size_t length)
{
    const struct intern_key spelling = intern_key(text, length);
    struct name *name = find(spelling);

    if (name != NULL) {
        return name_ref(name);
    }

    AUTO_FREE char *room = xmalloc(length + 1);
    const struct intern_key lower = lower_case(text, length, room);
    struct name *key = find(lower);

    key = key != NULL ? name_ref(key) : add(lower, NULL);
    name = memcmp(room, text, length) == 0 ? key : add(spelling, key);
    linger(length <= LONGEST_LINGERING ? name : NULL);
    return name;
}

void name_unref(struct name *name)
{
    if (--name->interned.references > 0) {
        return;
    }
    if (name->key != name) {
        name_unref(name->key);
    }
    memset(recent, 0, sizeof(recent));
    intern_remove(&names, &name->interned);
    free(name);
}

static struct name *find_in_lower_case(const char *text, size_t length)
{
    char small[64];
    AUTO_FREE char *large = length > sizeof(small) ? xmalloc(length) : NULL;

    return find(lower_case(text, length, large != NULL ? large : small));
}

struct name *name_find_key(const char *text)
{
    struct name **name = &recent[(uintptr_t)text % RECENT_NAMES];
    struct absence *absence = &absent[(uintptr_t)text % ABSENT_NAMES];

    if (*name != NULL && strcasecmp(name_text(*name), text) == 0) {
        return *name;
    }
    if (absence->added_count == added_count && strcmp(absence->text, text) == 0) {
        return NULL;
    }

    const size_t length = strlen(text);
    const struct name *spelled = find(intern_key(text, length));
    struct name *key = spelled != NULL ? spelled->key : find_in_lower_case(text, length);

    if (key != NULL) {
        *name = key;
    } else if (length < sizeof(absence->text)) {
        absence->added_count = added_count;
        memcpy(absence->text, text, length + 1);
    }
    return key;
}
