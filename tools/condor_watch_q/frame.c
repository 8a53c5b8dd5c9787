#include "tools/condor_watch_q/frame.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <wchar.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/report/cell.h"

enum {
    GAP = 2,
    NARROWEST_NAME = 12,
    NARROWEST_BAR = 12,
    WIDEST_ROW_BAR = 40,
    WIDEST_BAR = 100,
    STEADY_RATE_WIDTH = 7,
    STEADY_LEFT_WIDTH = 6,
};

static const struct look {
    const char *heading;
    const char *word;
    char symbol;
    enum colour colour;
    bool is_always_shown;
} looks[STANDING_COUNT] = {
    [STANDING_SUCCEEDED] = { "DONE", "completed", '#', COLOUR_GREEN, true },
    [STANDING_FAILED] = { "FAIL", "failed", '!', COLOUR_RED },
    [STANDING_REMOVED] = { "RM", "removed", '!', COLOUR_MAGENTA },
    [STANDING_SKIPPED] = { "SKIP", "skipped", '!', COLOUR_MAGENTA },
    [STANDING_HELD] = { "HELD", "held", '!', COLOUR_YELLOW },
    [STANDING_SUSPENDED] = { "SUSP", "suspended", '!', COLOUR_YELLOW },
    [STANDING_TRANSFERRING] = { "XFER", "transferring", '>', COLOUR_BLUE },
    [STANDING_RUNNING] = { "RUN", "running", '=', COLOUR_CYAN, true },
    [STANDING_IDLE] = { "IDLE", "idle", '-', COLOUR_GREY, true },
    [STANDING_WAITING] = { "WAIT", "waiting", '-', COLOUR_GREY },
};

/* The table's columns: one for each standing, and then these. */
enum {
    TOTAL = STANDING_COUNT,
    RATE,
    LEFT,
    IDS,
    NAME,
    COLUMN_COUNT,
};

struct line {
    const struct row *row; /* NULL for the headings */
    struct buffer cells[COLUMN_COUNT];
};

struct sheet {
    ARRAY(struct line) lines;
    size_t widths[COLUMN_COUNT]; /* 0 for a column that is left out */
    size_t omitted_count;
};

/* Returns how many of a terminal's cells the text takes, after cutting it to at most `most`. */
static size_t cut_to_cells(struct buffer *text, size_t most)
{
    size_t cells = 0;

    for (size_t at = 0; at < text->length;) {
        wchar_t letter = 0;
        const ssize_t length =
            (ssize_t)mbrtowc(&letter, text->data + at, text->length - at, &(mbstate_t){ 0 });
        const size_t width = length > 0 && wcwidth(letter) >= 0 ? wcwidth(letter) : 1;

        if (cells + width > most) {
            buffer_truncate(text, at);
        } else {
            cells += width;
            at += MAX(length, 1);
        }
    }
    return cells;
}

/* Held jobs wait for a person, so no time is foretold for them. */
static void add_pace(struct row *row, struct buffer *rate_text, struct buffer *left_text)
{
    const double rate = row->sum.is_active ? row_rate(row) : 0;
    int64_t left = 0;

    for (enum standing standing = STANDING_HELD + 1; standing < STANDING_COUNT; standing++) {
        left += row->sum.counts[standing];
    }
    if (rate > 0 && left > 0) {
        progress_add_rate(rate_text, rate, PROGRESS_JOBS);
        progress_add_duration(left_text, (double)left / rate);
    }
}

static void add_name(struct buffer *out, const char *name, const struct wishes *wishes)
{
    const bool abbreviates = wishes->abbreviates && wishes->grouping == BY_LOG;
    AUTO_FREE char *copy = xstrdup(name);
    char *rest = copy;

    for (char *tab = strchr(copy, '\t'); tab != NULL; tab = strchr(tab, '\t')) {
        *tab = ' ';
    }
    while (abbreviates && strchr(rest, '/') != NULL) {
        const size_t start = out->length;
        const char *folder = strsep(&rest, "/");

        text_add_printable(out, folder);
        cell_cut(out, start, *folder == '.' ? 2 : 1);
        buffer_add_char(out, '/');
    }
    text_add_printable(out, rest);
}

static struct line line_of(struct row *row, const struct wishes *wishes)
{
    const struct sum *sum = &row->sum;
    struct line line = { .row = row };

    for (enum standing standing = 0; standing < STANDING_COUNT; standing++) {
        if (sum->counts[standing] > 0) {
            buffer_printf(&line.cells[standing], "%" PRId64, sum->counts[standing]);
        }
    }
    buffer_printf(&line.cells[TOTAL], "%" PRId64, sum->total);
    add_pace(row, &line.cells[RATE], &line.cells[LEFT]);
    buffer_printf(&line.cells[IDS], "%" PRId32, sum->lowest_cluster);
    if (sum->highest_cluster > sum->lowest_cluster) {
        buffer_printf(&line.cells[IDS], "..%" PRId32, sum->highest_cluster);
    }
    add_name(&line.cells[NAME], row->name, wishes);
    return line;
}

static struct line headings_for(enum grouping grouping)
{
    static const char *const names[] = {
        [BY_BATCH] = "BATCH", [BY_LOG] = "LOG", [BY_CLUSTER] = "CLUSTER"
    };
    const char *const others[COLUMN_COUNT] = {
        [TOTAL] = "TOTAL", [RATE] = "RATE", [LEFT] = "LEFT", [IDS] = "ID", [NAME] = names[grouping]
    };
    struct line line = { 0 };

    for (int column = 0; column < COLUMN_COUNT; column++) {
        buffer_add_text(&line.cells[column], others[column] ?: looks[column].heading);
    }
    return line;
}

static bool is_shown(const struct row *row, const struct wishes *wishes, int64_t now_s)
{
    return row->sum.total > 0 &&
           (row->sum.is_active || wishes->shows_exited || now_s - row->ended_s < wishes->decay_s);
}

/* Rows keep their order, and those that have ended are the first to give up their place. */
static void fill(struct sheet *sheet, const struct board *board, size_t room)
{
    const int64_t now_s = clock_wall_s();
    size_t counts[2] = { 0 }; /* by whether they are active */

    MAP_FOREACH(entry, &board->rows) {
        const struct row *row = map_value(entry);

        counts[row->sum.is_active] += is_shown(row, board->wishes, now_s);
    }
    room -= counts[false] + counts[true] > room;

    const size_t active_room = MIN(counts[true], room);
    size_t to_skip = counts[false] - MIN(counts[false], room - active_room);
    size_t active_count = 0;

    ARRAY_PUSH(&sheet->lines, headings_for(board->wishes->grouping));
    MAP_FOREACH(entry, &board->rows) {
        struct row *row = map_value(entry);

        if (!is_shown(row, board->wishes, now_s)) {
            continue;
        }
        if (row->sum.is_active ? active_count++ >= active_room : to_skip > 0) {
            to_skip -= !row->sum.is_active;
            sheet->omitted_count++;
        } else {
            ARRAY_PUSH(&sheet->lines, line_of(row, board->wishes));
        }
    }
}

static int width_of(const struct sheet *sheet)
{
    size_t width = 0;

    for (int column = 0; column < COLUMN_COUNT; column++) {
        width += sheet->widths[column] > 0 ? sheet->widths[column] + GAP : 0;
    }
    return (int)width - GAP;
}

/* Returns the width that is left for bars. Long names give way to those, and so does the ID. */
static int fit(struct sheet *sheet, const struct board *board, const struct layout *layout)
{
    size_t *widths = sheet->widths;
    const int room = layout->size.columns - 1;
    const int wanted = board->wishes->shows_row_bars ? GAP + NARROWEST_BAR : 0;

    widths[RATE] = STEADY_RATE_WIDTH;
    widths[LEFT] = STEADY_LEFT_WIDTH;
    ARRAY_FOREACH(line, &sheet->lines) {
        for (int column = 0; column < COLUMN_COUNT; column++) {
            widths[column] = MAX(widths[column], cut_to_cells(&line->cells[column], SIZE_MAX));
        }
    }
    for (enum standing standing = 0; standing < STANDING_COUNT; standing++) {
        widths[standing] *= looks[standing].is_always_shown || board->all.sum.counts[standing] > 0;
    }
    widths[IDS] *= board->wishes->grouping != BY_CLUSTER;
    if (!layout->is_confined) {
        return wanted > 0 ? MAX(room - width_of(sheet) - GAP, NARROWEST_BAR) : 0;
    }

    const int excess = width_of(sheet) + wanted - room;

    if (excess > 0 && widths[NAME] > NARROWEST_NAME) {
        widths[NAME] = MAX((int)widths[NAME] - excess, NARROWEST_NAME);
    }
    widths[IDS] *= width_of(sheet) + wanted <= room;
    widths[RATE] *= width_of(sheet) + wanted <= room;
    widths[LEFT] *= width_of(sheet) <= room;

    const int left = room - width_of(sheet) - GAP;

    return wanted > 0 && left >= NARROWEST_BAR / 2 ? MIN(left, WIDEST_ROW_BAR) : 0;
}

/* Grey suits the empty part of a bar, but not a figure. */
static enum colour text_colour_of(int column)
{
    return column < STANDING_COUNT && looks[column].colour != COLOUR_GREY ? looks[column].colour
                                                                          : COLOUR_PLAIN;
}

static void add_bar(struct buffer *out, const struct row *row, struct progress_style style,
                    int width)
{
    const bool has_brackets = !(style.has_colour && style.has_unicode);
    struct bar_part parts[STANDING_COUNT];

    for (enum standing standing = 0; standing < STANDING_COUNT; standing++) {
        parts[standing] = (struct bar_part){ row->sum.counts[standing], looks[standing].symbol,
                                             looks[standing].colour };
    }
    buffer_add_text(out, has_brackets ? "[" : "");
    progress_add_bar(out, style, parts, STANDING_COUNT, MAX(1, width - 2 * has_brackets));
    buffer_add_text(out, has_brackets ? "]" : "");
}

static void add_line(struct buffer *out, const struct sheet *sheet, struct line *line,
                     struct progress_style style, int bar_width)
{
    struct buffer *name = &line->cells[NAME];

    if (cut_to_cells(name, SIZE_MAX) > sheet->widths[NAME]) {
        (void)cut_to_cells(name, sheet->widths[NAME] - 2);
        buffer_add_text(name, "..");
    }
    buffer_printf(name, "%*s", (int)(sheet->widths[NAME] - cut_to_cells(name, SIZE_MAX)), "");
    progress_add_coloured(out, style, line->row ? COLOUR_PLAIN : COLOUR_BOLD, name->data);
    for (int column = 0; column < NAME; column++) {
        struct buffer *cell = &line->cells[column];
        const enum colour colour = line->row == NULL   ? COLOUR_BOLD
                                   : cell->length == 0 ? COLOUR_GREY
                                                       : text_colour_of(column);

        if (sheet->widths[column] > 0) {
            buffer_add_text(cell, cell->length > 0 ? "" : "-");
            cell_pad(cell, 0, sheet->widths[column] + GAP, true);
            progress_add_coloured(out, style, colour, cell->data);
        }
    }
    if (line->row != NULL && bar_width > 0) {
        buffer_printf(out, "%*s", GAP, "");
        add_bar(out, line->row, style, bar_width);
    }
    buffer_add_char(out, '\n');
}

static void add_table(struct buffer *out, const struct board *board, const struct layout *layout,
                      size_t room)
{
    struct sheet sheet = { 0 };

    fill(&sheet, board, room);

    const int bar_width = fit(&sheet, board, layout);

    ARRAY_FOREACH(line, &sheet.lines) {
        add_line(out, &sheet, line, layout->style, bar_width);
        for (int column = 0; column < COLUMN_COUNT; column++) {
            buffer_release(&line->cells[column]);
        }
    }
    if (sheet.omitted_count > 0) {
        buffer_printf(out, "and %zu more\n", sheet.omitted_count);
    }
    ARRAY_RELEASE(&sheet.lines);
}

static void add_whole_bar(struct buffer *out, struct row *all, const struct layout *layout)
{
    const int64_t *counts = all->sum.counts;
    const int64_t ended = counts[STANDING_SUCCEEDED] + counts[STANDING_FAILED] +
                          counts[STANDING_REMOVED] + counts[STANDING_SKIPPED];
    const int room_for_figures = sizeof " 100%, 999/min, 59m59s left";
    AUTO_BUFFER rate = { 0 };
    AUTO_BUFFER left = { 0 };

    add_pace(all, &rate, &left);
    add_bar(out, all, layout->style, MIN(layout->size.columns - room_for_figures, WIDEST_BAR));
    buffer_printf(out, " %" PRId64 "%%", 100 * ended / MAX(all->sum.total, 1));
    if (rate.length > 0) {
        buffer_printf(out, ", %s, %s left", rate.data, left.data);
    }
    buffer_add_char(out, '\n');
}

static void add_summary(struct buffer *out, const struct sum *sum, bool shows_percentages,
                        const struct layout *layout)
{
    AUTO_FREE char *total =
        xasprintf("Total: %" PRId64 " job%s", sum->total, sum->total == 1 ? "" : "s");
    size_t column = strlen(total);
    char separator = ';';

    buffer_add_text(out, total);
    for (enum standing standing = 0; standing < STANDING_COUNT; standing++) {
        const struct look *look = &looks[standing];
        const int64_t count = sum->counts[standing];

        if (count == 0) {
            continue;
        }

        AUTO_FREE char *text =
            shows_percentages
                ? xasprintf("%.2f%% %s", 100.0 * (double)count / (double)sum->total, look->word)
                : xasprintf("%" PRId64 " %s", count, look->word);
        const size_t end = column + 2 + strlen(text);
        const bool wraps = layout->is_confined && end + 1 >= (size_t)layout->size.columns;

        buffer_printf(out, "%c%c", separator, wraps ? '\n' : ' ');
        progress_add_coloured(out, layout->style, text_colour_of(standing), text);
        column = wraps ? strlen(text) : end;
        separator = ',';
    }
    buffer_add_char(out, '\n');
}

void frame_add_time(struct buffer *out)
{
    const time_t now = clock_wall_s();
    char text[32];
    struct tm parts;

    buffer_add(out, text, strftime(text, sizeof text, "%F %T", localtime_r(&now, &parts)));
}

static void add_footer(struct buffer *out, struct board *board, const struct layout *layout)
{
    const struct wishes *wishes = board->wishes;
    AUTO_BUFFER note = { 0 };

    if (wishes->shows_bar) {
        add_whole_bar(out, &board->all, layout);
    }
    if (wishes->shows_summary) {
        add_summary(out, &board->all.sum, wishes->shows_percentages, layout);
    }
    if (layout->trouble != NULL) {
        buffer_add_text(&note, "Waiting for the schedd: ");
        text_add_printable(&note, layout->trouble);
    } else if (wishes->shows_time) {
        buffer_add_text(&note, "Updated at ");
        frame_add_time(&note);
    }
    if (layout->trouble == NULL && layout->hint != NULL) {
        buffer_printf(&note, "%s%s", note.length > 0 ? ". " : "", layout->hint);
    }
    if (note.length > 0) {
        (void)cut_to_cells(&note,
                           layout->is_confined ? (size_t)layout->size.columns - 1 : SIZE_MAX);
        progress_add_coloured(out, layout->style, layout->trouble ? COLOUR_YELLOW : COLOUR_GREY,
                              buffer_text(&note));
        buffer_add_char(out, '\n');
    }
}

void frame_write(struct board *board, const struct layout *layout, struct buffer *out)
{
    AUTO_BUFFER footer = { 0 };
    int footer_height = 0;

    add_footer(&footer, board, layout);
    for (size_t i = 0; i < footer.length; i++) {
        footer_height += footer.data[i] == '\n';
    }

    /* The headings, a blank line, and the cursor's take three. */
    const int room = layout->size.rows > 0 ? layout->size.rows - footer_height - 3 : INT32_MAX;

    if (board->wishes->shows_table && room > 0) {
        add_table(out, board, layout, room);
        buffer_add_text(out, footer_height > 0 ? "\n" : "");
    }
    buffer_add_text(out, buffer_text(&footer));
}
