#include "lib/macro/table.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/macro/internal.h"

#define TABLE_SIZE_LIMIT ((size_t)128 << 20)

enum {
    NAME_LIMIT = 1024,
    ENTRY_OVERHEAD = 256, /* about what a definition takes beside its name and value */
};

struct entry {
    struct macro macro; /* first, so that the map's values serve as either */
    struct buffer text; /* holds macro.value, with room to extend it */
};

struct macro_table *macro_table_new(const struct macro_dialect *dialect, void *context)
{
    static const struct macro_dialect plain = { 0 };
    struct macro_table *table = NEW(struct macro_table);

    table->dialect = dialect ? dialect : &plain;
    table->context = context;
    table->macros.ignores_case = true;
    return table;
}

void macro_table_rebind(struct macro_table *table, const struct macro_dialect *dialect,
                        void *context)
{
    table->dialect = dialect;
    table->context = context;
}

void macro_table_free(struct macro_table *table)
{
    if (table == NULL) {
        return;
    }
    MAP_FOREACH(item, &table->macros) {
        struct entry *entry = map_value(item);

        free(entry->macro.name);
        buffer_release(&entry->text);
        free(entry);
    }
    MAP_FOREACH(item, &table->kept) {
        free(map_value(item));
    }
    map_release(&table->macros);
    map_release(&table->kept);
    free(table);
}

const char *macro_table_keep(struct macro_table *table, const char *text)
{
    if (text == NULL) {
        return NULL;
    }

    char *copy = map_get(&table->kept, text);

    if (copy == NULL) {
        copy = xstrdup(text);
        map_put(&table->kept, text, copy);
        table->size += ENTRY_OVERHEAD + 2 * strlen(text);
    }
    return copy;
}

static struct entry *look_up(const struct macro_table *table, const char *name)
{
    const char *const *prefix = table->has_dotted_names ? table->dialect->prefixes : NULL;

    for (; prefix != NULL && *prefix != NULL; prefix++) {
        AUTO_FREE char *prefixed = xasprintf("%s.%s", *prefix, name);
        struct entry *entry = map_get(&table->macros, prefixed);

        if (entry != NULL) {
            return entry;
        }
    }
    return map_get(&table->macros, name);
}

const struct macro *macro_peek(const struct macro_table *table, const char *name)
{
    const struct entry *entry = look_up(table, name);

    return entry ? &entry->macro : NULL;
}

const struct macro *macro_find(struct macro_table *table, const char *name)
{
    struct entry *entry = look_up(table, name);

    if (entry == NULL) {
        return NULL;
    }
    entry->macro.is_used = true;
    return &entry->macro;
}

static const char *fall_back(const struct macro_table *table, const char *name)
{
    return table->dialect->fallback ? table->dialect->fallback(name, table->context) : NULL;
}

const char *macro_resolve(struct macro_table *table, const char *name, const struct macro **macro,
                          bool *is_live)
{
    const char *live = table->dialect->live ? table->dialect->live(name, table->context) : NULL;

    *is_live = live != NULL;
    *macro = live ? NULL : macro_find(table, name);
    if (live != NULL) {
        return live;
    }
    return *macro ? (*macro)->value : fall_back(table, name);
}

const struct map *macro_table_entries(const struct macro_table *table)
{
    return &table->macros;
}

/* True if, within a definition of `name`, `other` would reach that definition: A does so from
 * within SCHEDD.A in the schedd. */
static bool is_own_name(const struct macro_table *table, const char *name, const char *other)
{
    for (const char *const *prefix = table->dialect->prefixes; prefix && *prefix; prefix++) {
        const char *rest = text_after_nocase(name, *prefix);

        if (rest != NULL && *rest == '.' && text_equal_nocase(rest + 1, other)) {
            return true;
        }
    }
    return text_equal_nocase(name, other);
}

/* Adds what $F, with these letters, makes of a path as it was written: at once if that is final. */
static void add_parts_of_earlier(const char *letters, const char *path, struct buffer *out)
{
    struct error reported_later;

    if (strchr(path, '$') != NULL || path_parts_add(letters, path, out, &reported_later) < 0) {
        buffer_printf(out, "$F%s(%s)", letters, path);
    }
}

/* The "(" of the $(...) or $F(...) that starts at `dollar`, or NULL. */
static const char *opening_of_reference(const char *dollar)
{
    const char *open = dollar + 1;

    if (*open == 'F') {
        open += 1 + strspn(open + 1, PATH_PART_LETTERS);
    }
    return *open == '(' ? open : NULL;
}

/* Adds `value`, with each $(NAME) or $F(NAME) of its own name taking what that stood for until now.
 */
static void add_with_earlier_value(const struct macro_table *table, const char *name,
                                   const char *value, struct buffer *out)
{
    const char *end = value + strlen(value);
    const char *copied = value;

    for (const char *at = value; out->length <= MACRO_VALUE_LIMIT && (at = strchr(at, '$'));) {
        const char *open = opening_of_reference(at);

        if (open == NULL) {
            at += at[1] == '$' ? 2 : 1;
            continue;
        }

        const char *after = open + 1 + macro_name_length(open + 1);
        AUTO_FREE char *other = xstrndup(open + 1, after - open - 1);

        if ((*after != ')' && *after != ':') || !is_own_name(table, name, other)) {
            at = after;
            continue;
        }

        const char *close = closing_parenthesis(open, end);

        if (close == NULL) {
            break;
        }

        const struct macro *macro = macro_peek(table, other);
        const char *earlier = macro ? macro->value : fall_back(table, other);
        const char *otherwise = after + (*after == ':');
        AUTO_FREE char *text =
            earlier && *earlier ? xstrdup(earlier) : xstrndup(otherwise, close - otherwise);

        buffer_add(out, copied, at - copied);
        if (at[1] == 'F') {
            AUTO_FREE char *letters = xstrndup(at + 2, open - at - 2);

            add_parts_of_earlier(letters, text, out);
        } else {
            buffer_add_text(out, text);
        }
        copied = at = close + 1;
    }
    buffer_add_text(out, copied);
}

/* What follows a leading $(NAME) that stands for the entry itself, or NULL. Such a value is added
 * in place, so that a list built by many lines takes time in proportion to its length. */
static const char *extension_of(const struct macro_table *table, const struct entry *entry,
                                const char *value)
{
    const char *rest = entry ? text_after(value, "$(") : NULL;

    rest = rest ? text_after_nocase(rest, entry->macro.name) : NULL;
    return rest && *rest == ')' && look_up(table, entry->macro.name) == entry ? rest + 1 : NULL;
}

static struct entry *add_entry(struct macro_table *table, const char *name)
{
    struct entry *entry = NEW(struct entry);

    entry->macro.name = xstrdup(name);
    map_put(&table->macros, name, entry);
    table->size += ENTRY_OVERHEAD + 2 * strlen(name);
    table->has_dotted_names |= strchr(name, '.') != NULL;
    return entry;
}

static int define(struct macro_table *table, const char *name, const char *value,
                  const struct macro_origin *origin, struct error *error)
{
    struct entry *entry = map_get(&table->macros, name);
    const char *extension = extension_of(table, entry, value);
    const size_t kept = extension ? entry->text.length : 0;
    AUTO_BUFFER added = { 0 };

    add_with_earlier_value(table, name, extension ? extension : value, &added);
    if (strlen(name) > NAME_LIMIT) {
        return error_set(error, "the name is longer than the limit of %d bytes", NAME_LIMIT);
    }
    if (kept + added.length > MACRO_VALUE_LIMIT) {
        return error_set(error, "the value of %s is longer than the limit of %zu bytes", name,
                         MACRO_VALUE_LIMIT);
    }
    if (table->size + added.length > TABLE_SIZE_LIMIT) {
        return error_set(error, "the definitions together pass the limit of %zu bytes",
                         TABLE_SIZE_LIMIT);
    }
    entry = entry ? entry : add_entry(table, name);
    if (kept == 0) {
        table->size -= entry->text.length;
        buffer_release(&entry->text);
    }
    table->size += added.length;
    (void)buffer_reserve(&entry->text, added.length); /* an empty value needs its NUL too */
    buffer_add_text(&entry->text, buffer_text(&added));
    entry->macro.value = entry->text.data;
    entry->macro.sequence = ++table->definitions;
    entry->macro.origin = (struct macro_origin){
        .file = macro_table_keep(table, origin ? origin->file : "<Internal>"),
        .line = origin ? origin->line : 0,
        .template = macro_table_keep(table, origin ? origin->template : NULL),
    };
    return 0;
}

int macro_define(struct macro_table *table, const char *name, const char *value,
                 const struct macro_origin *origin, struct error *error)
{
    AUTO_FREE char *attribute =
        *name == '+' && table->dialect->has_attributes ? xasprintf("MY.%s", name + 1) : NULL;

    if (define(table, attribute ? attribute : name, value, origin, error) < 0) {
        return macro_blame(origin, error);
    }
    return 0;
}

char *macro_origin_text(const struct macro_origin *origin)
{
    AUTO_BUFFER text = { 0 };

    buffer_add_text(&text, origin->file);
    if (origin->line > 0) {
        buffer_printf(&text, ", line %d", origin->line);
    }
    if (origin->template != NULL) {
        buffer_printf(&text, ", use %s", origin->template);
    }
    return buffer_take(&text);
}

int macro_blame(const struct macro_origin *origin, struct error *error)
{
    if (origin == NULL || origin->file == NULL) {
        return -1;
    }

    AUTO_FREE char *place = macro_origin_text(origin);

    return error_prefix(error, "%s", place);
}
