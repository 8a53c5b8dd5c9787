#include "lib/classad/ad_writer.h"

#include <string.h>

#include "lib/classad/ad_markup.h"
#include "lib/classad/printer.h"

#define XML_OPENER                                                                                 \
    "<?xml version=\"1.0\"?>\n<!DOCTYPE classads SYSTEM \"classads.dtd\">\n<classads>\n"

static const struct {
    const char *before_first;
    const char *before_others;
    const char *after_each;
    const char *after_all;
    const char *instead_of_none;
} layouts[] = {
    [AD_FORM_AUTO] = { "", "", "\n", "", "" },
    [AD_FORM_LONG] = { "", "", "\n", "", "" },
    [AD_FORM_NEW] = { "{\n", ",\n", "\n", "}\n", "" },
    [AD_FORM_JSON] = { "[\n", ",\n", "\n", "]\n", "" },
    [AD_FORM_JSON_LINES] = { "", "", "\n", "", "" },
    [AD_FORM_XML] = { XML_OPENER, "", "\n\n", "</classads>\n", XML_OPENER "</classads>\n" },
};

static int compare_names(const void *a, const void *b)
{
    return strcmp(name_text(((const struct attribute *)a)->name->key),
                  name_text(((const struct attribute *)b)->name->key));
}

/* Sorted, and each once. */
static struct attributes select_attributes(const struct classad *ad, char *const *names,
                                           size_t name_count)
{
    struct attributes chosen = name_count == 0 ? attributes_of(ad) : (struct attributes){ 0 };

    for (size_t i = 0; i < name_count; i++) {
        const struct attribute attribute = attribute_find(ad, name_find_key(names[i]));

        if (attribute.expr != NULL) {
            ARRAY_PUSH(&chosen, attribute);
        }
    }
    if (chosen.count > 1) {
        size_t kept = 1;

        qsort(chosen.items, chosen.count, sizeof(*chosen.items), compare_names);
        for (size_t i = 1; i < chosen.count; i++) {
            if (chosen.items[i].name != chosen.items[kept - 1].name) {
                chosen.items[kept++] = chosen.items[i];
            }
        }
        chosen.count = kept;
    }
    return chosen;
}

static void add_long(const struct attributes *attributes, struct buffer *out)
{
    for (size_t i = 0; i < attributes->count; i++) {
        const struct attribute *attribute = &attributes->items[i];

        print_name(attribute->name, out);
        buffer_add_text(out, " = ");
        expr_print(attribute->expr, SYNTAX_OLD, out);
        buffer_add_char(out, '\n');
    }
}

void classad_print_long(const struct classad *ad, struct buffer *out)
{
    AUTO_ATTRIBUTES attributes = select_attributes(ad, NULL, 0);

    add_long(&attributes, out);
}

void classad_print_alone(const struct classad *ad, enum ad_form form, struct buffer *out)
{
    AUTO_ATTRIBUTES attributes = select_attributes(ad, NULL, 0);

    if (form == AD_FORM_XML) {
        ad_xml_print(&attributes, out);
    } else {
        ad_json_print(&attributes, false, out);
    }
    buffer_add_char(out, '\n');
}

void ad_writer_add(struct ad_writer *writer, const struct classad *ad, struct buffer *out)
{
    AUTO_ATTRIBUTES attributes = select_attributes(ad, writer->names, writer->name_count);
    const enum ad_form form = writer->form;

    if (attributes.count == 0 && (form == AD_FORM_LONG || form == AD_FORM_AUTO)) {
        return;
    }
    buffer_add_text(out, writer->count++ == 0 ? layouts[form].before_first
                                              : layouts[form].before_others);
    if (form == AD_FORM_NEW) {
        print_attributes(&attributes, STYLE_NEW, out);
    } else if (form == AD_FORM_JSON || form == AD_FORM_JSON_LINES) {
        ad_json_print(&attributes, form == AD_FORM_JSON_LINES, out);
    } else if (form == AD_FORM_XML) {
        ad_xml_print(&attributes, out);
    } else {
        add_long(&attributes, out);
    }
    buffer_add_text(out, layouts[form].after_each);
}

void ad_writer_finish(const struct ad_writer *writer, struct buffer *out)
{
    buffer_add_text(out, writer->count > 0 ? layouts[writer->form].after_all
                                           : layouts[writer->form].instead_of_none);
}
