#include "lib/classad/name.h"

#include <ctype.h>
#include <string.h>

#include "lib/classad/lexer.h"

static struct intern_table names;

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
    name->key = key != NULL ? key : name;
    name->is_plain = lexer_is_plain_name(spelling.text, spelling.length);
    return name;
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
    return memcmp(room, text, length) == 0 ? key : add(spelling, key);
}

void name_unref(struct name *name)
{
    if (--name->interned.references > 0) {
        return;
    }
    if (name->key != name) {
        name_unref(name->key);
    }
    intern_remove(&names, &name->interned);
    free(name);
}

struct name *name_find_key(const char *text)
{
    const size_t length = strlen(text);
    const struct name *name = find(intern_key(text, length));

    if (name != NULL) {
        return name->key;
    }

    char small[64];
    AUTO_FREE char *large = length > sizeof(small) ? xmalloc(length) : NULL;

    return find(lower_case(text, length, large != NULL ? large : small));
}
