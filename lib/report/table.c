#include "lib/report/table.h"

#include <string.h>

#include "lib/report/cell.h"

void table_set_separator(struct table *table, enum separator which, const char *text)
{
    buffer_truncate(&table->separators[which], 0);
    buffer_add_text(&table->separators[which], text);
}

void table_set_plain(struct table *table)
{
    table_set_separator(table, FIELD_SUFFIX, " ");
    table_set_separator(table, RECORD_SUFFIX, "\n");
}

int table_add_column(struct table *table, const struct column_spec *spec, struct error *error)
{
    struct column column;

    if (column_compile(spec, &column, error) < 0) {
        return -1;
    }
    const size_t heading_width = cell_width(column.heading);

    if (table->has_headings && (column.shape.fits || column.shape.width > 0) &&
        column.shape.width < heading_width) {
        column.shape.width = heading_width;
    }
    table->holds_rows |= column.shape.fits;
    ARRAY_PUSH(&table->columns, column);
    return 0;
}

void table_add_view(struct table *table, const struct column_spec *specs)
{
    struct error error;

    table_set_plain(table);
    table->has_headings = true;
    table->is_for_people = true;
    for (; specs->heading != NULL; specs++) {
        const int status = table_add_column(table, specs, &error);

        ASSERT(status == 0);
    }
}

void table_add_references(const struct table *table, struct references *references)
{
    ARRAY_FOREACH(column, &table->columns) {
        if (column->expr != NULL) {
            references_add_expr(references, column->expr, NULL);
        }
    }
}

static void add_separator(struct table *table, enum separator which)
{
    const struct buffer *separator = &table->separators[which];

    if (separator->length > 0) {
        buffer_add(&table->line, separator->data, separator->length);
    }
}

static void add_field(struct table *table, const struct column *column, const char *text,
                      bool is_heading)
{
    const struct column_shape *shape = &column->shape;

    if (column != table->columns.items && !shape->has_no_prefix) {
        add_separator(table, FIELD_PREFIX);
    }
    if (!is_heading && table->separators[LABEL_SUFFIX].length > 0) {
        buffer_add_text(&table->line, column->heading);
        add_separator(table, LABEL_SUFFIX);
    }
    const size_t start = table->line.length;

    buffer_add_text(&table->line, text);
    if (shape->width > 0) {
        if (shape->truncates) {
            cell_cut(&table->line, start, shape->width);
        }
        cell_pad(&table->line, start, shape->width, shape->is_right_aligned && !is_heading);
    }
    if (column + 1 != table->columns.items + table->columns.count && !shape->has_no_suffix) {
        add_separator(table, FIELD_SUFFIX);
    }
}

/* Writes the row whose cells start at `cell`, or the headings for NULL. Returns the next row. */
static const char *write_line(struct table *table, const char *cell, FILE *out)
{
    buffer_truncate(&table->line, 0);
    add_separator(table, RECORD_PREFIX);
    ARRAY_FOREACH(column, &table->columns) {
        add_field(table, column, cell ? cell : column->heading, cell == NULL);
        cell = cell ? cell + strlen(cell) + 1 : NULL;
    }
    if (table->line_width > 0) {
        cell_cut(&table->line, 0, table->line_width);
    }
    add_separator(table, RECORD_SUFFIX);
    if (cell == NULL) {
        add_separator(table, HEADINGS_SUFFIX);
    }
    (void)fwrite_unlocked(buffer_text(&table->line), 1, table->line.length, out);
    return cell;
}

static void write_rows(struct table *table, FILE *out)
{
    const char *cell = buffer_text(&table->cells);
    const char *end = cell + table->cells.length;

    if (table->has_headings && !table->has_started && table->columns.count > 0) {
        write_line(table, NULL, out);
    }
    table->has_started = true;
    while (cell < end) {
        cell = write_line(table, cell, out);
    }
    table_discard(table);
}

void table_add_row(struct table *table, const struct classad *ad, FILE *out)
{
    ARRAY_FOREACH(column, &table->columns) {
        const size_t start = table->cells.length;

        column_add_text(column, ad, table->is_for_people, &table->cells);
        if (column->shape.fits) {
            /* One enormous value is not to be paid for in blanks on every other row. */
            const size_t width = cell_width(buffer_text(&table->cells) + start);

            if (width > column->shape.width && width <= WIDTH_LIMIT) {
                column->shape.width = width;
            }
        }
        buffer_add_char(&table->cells, '\0');
    }
    if (!table->holds_rows) {
        write_rows(table, out);
    }
}

void table_flush(struct table *table, FILE *out)
{
    write_rows(table, out);
    table->has_started = false;
}

void table_discard(struct table *table)
{
    buffer_truncate(&table->cells, 0);
}

void table_release(struct table *table)
{
    ARRAY_FOREACH(column, &table->columns) {
        column_release(column);
    }
    ARRAY_RELEASE(&table->columns);
    for (size_t i = 0; i < SEPARATOR_COUNT; i++) {
        buffer_release(&table->separators[i]);
    }
    buffer_release(&table->cells);
    buffer_release(&table->line);
    *table = (struct table){ 0 };
}
