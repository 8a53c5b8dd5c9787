/* Reads any bytes as a submit file is read, and expands all that they define. */
#include <stdint.h>

#include "lib/base/text.h"
#include "lib/macro/expand.h"
#include "lib/macro/reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *find_live(const char *name, void *context)
{
    (void)context;
    return text_equal_nocase(name, "Item") ? "a/b.c $(x)" : NULL;
}

/* Takes one further line, as `queue` takes its rows. */
static int take_queue(struct macro_reader *reader, const char *line, void *context,
                      struct error *error)
{
    char *row = NULL;

    (void)context;
    if (text_after(line, "queue") == NULL) {
        return 0;
    }
    return lines_next(macro_reader_lines(reader), &row, error) < 0 ? -1 : 1;
}

/* A template is any macro, as a site's submit templates are. */
static const char *find_template(const char *category, const char *name, void *context,
                                 struct error *error)
{
    const struct macro *macro = macro_peek(*(struct macro_table **)context, name);

    if (macro == NULL) {
        error_set(error, "there is no %s %s", category, name);
    }
    return macro ? macro->value : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct macro_dialect dialect = {
        .has_attributes = true,
        .is_sealed = true,
        .live = find_live,
        .statement = take_queue,
        .template = find_template,
    };
    AUTO(macro_table) *table = NULL;
    AUTO(lines) *lines = lines_open_text((const char *)data, size, "input");
    struct error error;

    table = macro_table_new(&dialect, &table);
    (void)macro_read(table, lines, &error);
    MAP_FOREACH(entry, macro_table_entries(table)) {
        AUTO_BUFFER value = { 0 };

        if (macro_expand_name(table, map_key(entry), &value, NULL, &error) < 0) {
            ASSERT(value.length == 0);
        }
    }
    return 0;
}
