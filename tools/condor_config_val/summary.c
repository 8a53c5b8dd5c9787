/* summary.c - all that differs from the defaults, grouped by the file that had the last word. */
#include <stdio.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/version.h"
#include "tools/condor_config_val/request.h"

struct macros {
    ARRAY_FIELDS(const struct macro *);
};

static int compare_sequence(const void *a, const void *b)
{
    const size_t first = (*(const struct macro *const *)a)->sequence;
    const size_t second = (*(const struct macro *const *)b)->sequence;

    return (first > second) - (first < second);
}

/* In the order in which they were set. */
static void list_changed(struct config *config, struct macros *changed)
{
    MAP_FOREACH(entry, macro_table_entries(config_macros(config))) {
        const struct macro *macro = map_value(entry);
        const char *usual = config_default(config, macro->name);

        if (usual == NULL || !text_equal(usual, macro->value)) {
            ARRAY_PUSH(changed, macro);
        }
    }
    if (changed->count > 0) {
        qsort(changed->items, changed->count, sizeof(*changed->items), compare_sequence);
    }
}

static void add_heading(const char *source, struct buffer *out)
{
    buffer_add_text(out, "\n#\n# from ");
    text_add_printable(out, source);
    buffer_add_text(out, "\n#\n");
}

static void add_detected(struct config *config, struct buffer *out)
{
    AUTO_STRINGS names = { 0 };

    config_names(config, &names);
    add_heading("<Detected>", out);
    ARRAY_FOREACH(name, &names) {
        const char *source = config_source(config, *name);

        if (source != NULL && text_equal(source, "<Detected>")) {
            add_definition(*name, config_raw(config, *name), out);
        }
    }
}

static void add_summary(struct config *config, struct buffer *out)
{
    struct macros changed = { 0 };
    AUTO_MAP sections = { 0 };

    list_changed(config, &changed);
    for (size_t i = 0; i < changed.count; i++) {
        const struct macro *macro = changed.items[i];
        struct buffer *section = map_get(&sections, macro->origin.file);

        if (section == NULL) {
            section = NEW(struct buffer);
            map_put(&sections, macro->origin.file, section);
            add_heading(macro->origin.file, section);
        }
        add_definition(macro->name, macro->value, section);
    }
    MAP_FOREACH(entry, &sections) {
        AUTO_FREE struct buffer *section = map_value(entry);

        buffer_add(out, section->data, section->length);
        buffer_release(section);
    }
    ARRAY_RELEASE(&changed);
}

int show_summary(const struct request *request, struct config *config, struct error *error)
{
    AUTO_BUFFER text = { 0 };

    (void)error;
    if (request->shows_detected) {
        add_detected(config, &text);
    }
    add_summary(config, &text);
    printf("# condor_config_val %s\n%s", CONDOR_VERSION, buffer_text(&text));
    return EXIT_SUCCESS;
}

int write_summary(const struct request *request, struct config *config, struct error *error)
{
    AUTO_BUFFER text = { 0 };

    add_summary(config, &text);
    if (text_equal(request->output_file, "-")) {
        fputs(buffer_text(&text), stdout);
        return EXIT_SUCCESS;
    }
    return file_replace(request->output_file, buffer_text(&text), text.length, 0644, error);
}
