/* Readers find a cell by where its heading ends, so a column is as wide as its widest cell. */
#include "lib/eventlog/resource_table.h"

#include <math.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

#define TITLE "\tPartitionable Resources :"
#define ASSIGNED "Assigned"

enum {
    COLUMNS = 3, /* of numbers; what is assigned follows them */
    MOST_ROWS = 100,
    LONGEST_HEADINGS = 4096, /* every row searches them */
};

static const struct {
    const char *heading;
    const char *prefix; /* and `suffix`: what makes a cell's attribute of its resource's name */
    const char *suffix;
} columns[COLUMNS] = { { "Usage", "", "Usage" },
                       { "Request", "Request", "" },
                       { "Allocated", "", "" } };

static const char *const labels[] = {
    "Cpus",        "Disk (KB)",       "Gpus (Average)",   "GpusMemory (MB)",
    "Memory (MB)", "TimeExecute (s)", "TimeSlotBusy (s)",
};

struct measure {
    int width;
    bool has_fractions;
};

static char *attribute_of(const char *resource, size_t column)
{
    return xasprintf("%s%s%s", columns[column].prefix, resource, columns[column].suffix);
}

/* NULL for a resource of a site's own. */
static const char *known_label(const char *resource)
{
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        const char *rest = text_after_nocase(labels[i], resource);

        if (rest != NULL && (*rest == '\0' || *rest == ' ')) {
            return labels[i];
        }
    }
    return NULL;
}

/* The resource whose number the attribute is, or NULL. The caller frees it. */
static char *resource_in(const char *attribute)
{
    const char *requested = text_after_nocase(attribute, "Request");
    const size_t length = strlen(attribute);
    const size_t stem = length - MIN(length, strlen("Usage"));

    if (requested != NULL) {
        return xstrdup(requested);
    }
    if (text_equal_nocase(attribute + stem, "Usage")) {
        return xstrndup(attribute, stem);
    }
    return known_label(attribute) ? xstrdup(attribute) : NULL;
}

static void list_resources(const struct classad *details, struct strings *resources)
{
    AUTO_STRINGS attributes = { 0 };

    CLASSAD_FOREACH(cursor, details, CLASSAD_WHOLE) {
        strings_add(&attributes, cursor.name);
    }
    ARRAY_FOREACH(attribute, &attributes) {
        AUTO_FREE char *resource = resource_in(*attribute);
        size_t place = 0;

        if (resource == NULL || !classad_is_plain_name(resource) || resources->count == MOST_ROWS ||
            !isfinite(classad_real(details, *attribute, NAN))) {
            continue;
        }
        while (place < resources->count && strcasecmp(resources->items[place], resource) < 0) {
            place++;
        }
        if (place == resources->count || !text_equal_nocase(resources->items[place], resource)) {
            ARRAY_PUSH(resources, NULL);
            memmove(resources->items + place + 1, resources->items + place,
                    (resources->count - place - 1) * sizeof(char *));
            resources->items[place] = TAKE(resource);
        }
    }
}

/* Whole numbers end where the others have their point. */
static char *cell_text(const struct classad *details, const char *resource, size_t column,
                       bool column_has_fractions)
{
    AUTO_FREE char *attribute = attribute_of(resource, column);
    const double number = classad_real(details, attribute, NAN);

    if (!isfinite(number)) {
        return xstrdup("");
    }
    if (number != trunc(number)) {
        return xasprintf("%.2f", number);
    }
    return xasprintf("%.0f%s", number, column_has_fractions ? "   " : "");
}

static struct measure measure_column(const struct classad *details, const struct strings *resources,
                                     size_t column)
{
    const int heading_width = (int)strlen(columns[column].heading);
    struct measure measure = { .width = MAX(heading_width, 8) };
    int whole_width = 0;

    ARRAY_FOREACH(resource, resources) {
        AUTO_FREE char *text = cell_text(details, *resource, column, false);

        whole_width = MAX(whole_width, (int)strcspn(text, "."));
        measure.has_fractions |= strchr(text, '.') != NULL;
    }
    measure.width = MAX(measure.width, whole_width + (measure.has_fractions ? 3 : 0));
    return measure;
}

static const char *assignment(const struct classad *details, const char *resource)
{
    AUTO_FREE char *attribute = xasprintf(ASSIGNED "%s", resource);

    return classad_string(details, attribute, NULL);
}

static void write_row(const struct classad *details, const char *resource,
                      const struct measure *measures, struct buffer *out)
{
    const char *assigned = assignment(details, resource);

    buffer_printf(out, "\t   %-20s :", known_label(resource) ?: resource);
    for (size_t i = 0; i < COLUMNS; i++) {
        AUTO_FREE char *text = cell_text(details, resource, i, measures[i].has_fractions);

        buffer_printf(out, " %*s", measures[i].width, text);
    }
    buffer_add_char(out, ' ');
    if (assigned != NULL) {
        AUTO_FREE char *start = xstrndup(assigned, LONGEST_HEADINGS);

        buffer_add_char(out, '"');
        text_add_printable(out, start);
        buffer_add_char(out, '"');
    }
    buffer_add_char(out, '\n');
}

void resource_table_write(const struct classad *details, struct buffer *out)
{
    AUTO_STRINGS resources = { 0 };
    struct measure measures[COLUMNS];
    bool has_assignments = false;

    list_resources(details, &resources);
    if (resources.count == 0) {
        return;
    }
    buffer_add_text(out, TITLE);
    for (size_t i = 0; i < COLUMNS; i++) {
        measures[i] = measure_column(details, &resources, i);
        buffer_printf(out, " %*s", measures[i].width, columns[i].heading);
    }
    ARRAY_FOREACH(resource, &resources) {
        has_assignments |= assignment(details, *resource) != NULL;
    }
    buffer_add_text(out, has_assignments ? " " ASSIGNED "\n" : " \n");
    ARRAY_FOREACH(resource, &resources) {
        write_row(details, *resource, measures, out);
    }
}

static void copy(const struct classad *from, const char *attribute, struct classad *to)
{
    const struct value value = classad_evaluate(from, attribute, NULL);
    double number = 0;

    if (value_to_real(value, &number)) {
        AUTO(expr) *constant = expr_from_value(value);

        classad_set(to, attribute, constant);
    }
}

void resource_table_copy(const struct classad *details, struct classad *ad)
{
    AUTO_STRINGS resources = { 0 };

    list_resources(details, &resources);
    ARRAY_FOREACH(resource, &resources) {
        AUTO_FREE char *name = xasprintf(ASSIGNED "%s", *resource);
        AUTO_FREE char *assigned = xstrndup(assignment(details, *resource) ?: "", LONGEST_HEADINGS);

        for (size_t i = 0; i < COLUMNS; i++) {
            AUTO_FREE char *attribute = attribute_of(*resource, i);

            copy(details, attribute, ad);
        }
        if (*assigned != '\0') {
            classad_set_string(ad, name, assigned);
        }
    }
}

static void read_cell(const char *cell, size_t length, const char *attribute,
                      struct classad *details)
{
    AUTO_FREE char *padded = xstrndup(cell, length);
    const char *text = text_trim(padded);
    int64_t integer = 0;
    double real = 0;

    if (text_to_integer(text, INT64_MIN, INT64_MAX, &integer)) {
        classad_set_integer(details, attribute, integer);
    } else if (text_to_real(text, &real)) {
        classad_set_real(details, attribute, real);
    }
}

/* Counted from the colon, a cell ends where its heading does. `headings` follow their colon. */
static void read_row(const char *headings, char *row, struct classad *details)
{
    char *colon = strchr(row, ':');
    char *resource = row + strspn(row, "\t ");
    size_t used = 0;

    if (colon == NULL || text_after(row, "\t   ") == NULL) {
        return;
    }

    char *cells = colon + 1;

    resource[strcspn(resource, " :")] = '\0';
    if (!classad_is_plain_name(resource)) {
        return;
    }
    for (size_t i = 0; i < COLUMNS; i++) {
        const char *heading = strstr(headings, columns[i].heading);
        const size_t end =
            heading ? strnlen(cells, heading + strlen(columns[i].heading) - headings) : 0;
        AUTO_FREE char *attribute = attribute_of(resource, i);

        if (end > used) {
            read_cell(cells + used, end - used, attribute, details);
            used = end;
        }
    }

    char *opening = strchr(cells + used, '"');
    char *closing = strrchr(cells + used, '"');

    if (opening != closing && opening != NULL && closing != NULL) {
        AUTO_FREE char *attribute = xasprintf(ASSIGNED "%s", resource);

        *closing = '\0';
        classad_set_string(details, attribute, opening + 1);
    }
}

void resource_table_read(const char *text, size_t length, struct classad *details)
{
    const char *title = memmem(text, length, "\n" TITLE, strlen("\n" TITLE));

    if (title == NULL) {
        return;
    }

    AUTO_FREE char *table = xstrndup(title, text + length - title);
    char *rest = table + strlen("\n" TITLE);
    const char *headings = strsep(&rest, "\n");

    for (size_t i = 0; rest != NULL && i < MOST_ROWS && strlen(headings) <= LONGEST_HEADINGS; i++) {
        read_row(headings, strsep(&rest, "\n"), details);
    }
}
