#include "lib/base/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/terminal.h"

enum {
    PACE_SPAN_MS = 20 * 1000,
    PACE_STEPS = 20,
    PACE_SHORTEST_MS = 400,
    METER_DELAY_MS = 500,
    METER_REDRAW_MS = 100,
    NARROWEST_BAR = 10,
    WIDEST_BAR = 30,
    MINUTE_S = 60,
    HOUR_S = 60 * MINUTE_S,
    DAY_S = 24 * HOUR_S,
};

struct pace pace_from(int64_t at_ms, int64_t done)
{
    return (struct pace){ { at_ms, done }, { at_ms, done } };
}

double pace_update(struct pace *pace, int64_t now_ms, int64_t done)
{
    if (done < pace->newer.done) {
        *pace = pace_from(now_ms, done);
    } else if (now_ms - pace->newer.at_ms >= PACE_SPAN_MS &&
               done - pace->newer.done >= PACE_STEPS) {
        *pace = (struct pace){ pace->newer, { now_ms, done } };
    }

    const int64_t span_ms = now_ms - pace->older.at_ms;

    return span_ms < PACE_SHORTEST_MS ? 0
                                      : (double)(done - pace->older.done) * 1e3 / (double)span_ms;
}

static void add_number(struct buffer *out, double number)
{
    buffer_printf(out, "%.*f", number < 9.95, number);
}

static void add_bytes(struct buffer *out, double bytes)
{
    static const char *const units[] = { "B", "kB", "MB", "GB", "TB" };
    size_t unit = 0;

    for (; bytes >= 999.5 && unit + 1 < COUNT_OF(units); unit++) {
        bytes /= 1000;
    }
    add_number(out, bytes);
    buffer_printf(out, " %s", units[unit]);
}

void progress_add_rate(struct buffer *out, double per_second, enum progress_unit unit)
{
    static const struct {
        int seconds;
        const char *name;
    } periods[] = { { 1, "s" }, { MINUTE_S, "min" }, { HOUR_S, "h" }, { DAY_S, "day" } };
    size_t i = 0;

    while (i + 1 < COUNT_OF(periods) && per_second * periods[i].seconds < 1) {
        i++;
    }
    (unit == PROGRESS_BYTES ? add_bytes : add_number)(out, per_second * periods[i].seconds);
    buffer_printf(out, "/%s", periods[i].name);
}

void progress_add_duration(struct buffer *out, double seconds)
{
    const int whole = (int)MAX(1, MIN(seconds + 0.5, 999.0 * DAY_S));

    if (whole < MINUTE_S) {
        buffer_printf(out, "%ds", whole);
    } else if (whole < HOUR_S) {
        buffer_printf(out, "%dm%02ds", whole / MINUTE_S, whole % MINUTE_S);
    } else if (whole < DAY_S) {
        buffer_printf(out, "%dh%02dm", whole / HOUR_S, whole % HOUR_S / MINUTE_S);
    } else {
        buffer_printf(out, "%dd%02dh", whole / DAY_S, whole % DAY_S / HOUR_S);
    }
}

void progress_add_coloured(struct buffer *out, struct progress_style style, enum colour colour,
                           const char *text)
{
    if (style.has_colour && colour != COLOUR_PLAIN && *text != '\0') {
        buffer_printf(out, "\033[%dm%s\033[m", colour, text);
    } else {
        buffer_add_text(out, text);
    }
}

void progress_add_bar(struct buffer *out, struct progress_style style, const struct bar_part *parts,
                      size_t count, int width)
{
    double total = 0;
    double so_far = 0;
    int parts_left = 0;
    int drawn = 0;

    for (size_t i = 0; i < count; i++) {
        total += (double)MAX(parts[i].amount, 0);
        parts_left += parts[i].amount > 0;
    }
    for (const struct bar_part *part = parts; part < parts + count; part++) {
        const char symbol[] = { part->symbol, '\0' };
        AUTO_BUFFER cells = { 0 };

        if (part->amount <= 0) {
            continue;
        }
        so_far += (double)part->amount;
        parts_left--;

        const int fair_end = (int)(so_far / total * width + 0.5);

        for (const int end = MIN(MAX(fair_end, drawn + 1), width - parts_left); drawn < end;
             drawn++) {
            buffer_add_text(&cells, style.has_colour && style.has_unicode ? "━" : symbol);
        }
        progress_add_coloured(out, style, part->colour, buffer_text(&cells));
    }
    buffer_printf(out, "%*s", width - drawn, "");
}

static void add_amount(struct buffer *out, int64_t amount, enum progress_unit unit)
{
    if (unit == PROGRESS_BYTES) {
        add_bytes(out, (double)amount);
    } else {
        buffer_printf(out, "%" PRId64, amount);
    }
}

static void add_figures(struct buffer *out, enum progress_unit unit, int64_t done, int64_t total,
                        double rate)
{
    add_amount(out, done, unit);
    if (total > 0) {
        buffer_add_text(out, " of ");
        add_amount(out, total, unit);
    }
    buffer_add_text(out, unit == PROGRESS_BYTES ? "" : MAX(done, total) == 1 ? " job" : " jobs");
    if (rate > 0) {
        buffer_add_text(out, ", ");
        progress_add_rate(out, rate, unit);
    }
    if (rate > 0 && total > done) {
        buffer_add_text(out, ", ");
        progress_add_duration(out, (double)(total - done) / rate);
        buffer_add_text(out, " left");
    }
}

static void draw(const struct meter *meter, int64_t done, int64_t total, double rate)
{
    const struct bar_part parts[] = { { done, '#', COLOUR_GREEN },
                                      { total - done, '-', COLOUR_GREY } };
    const int room = terminal_size(STDERR_FILENO).columns - 1;
    AUTO_BUFFER line = { 0 };
    AUTO_BUFFER figures = { 0 };

    buffer_printf(&line, "%s ", meter->label);
    add_figures(&figures, meter->unit, done, total, rate);

    const int left = room - (int)line.length;
    const int bar_width = MIN(left - (int)figures.length - 1, MIN(room / 3, WIDEST_BAR));

    if (total > 0 && bar_width >= NARROWEST_BAR) {
        progress_add_bar(&line, (struct progress_style){ true, terminal_has_unicode() }, parts,
                         COUNT_OF(parts), bar_width);
        buffer_printf(&line, " %s", figures.data);
    } else {
        buffer_add_text(&line, figures.data);
        buffer_truncate(&line, MIN(line.length, (size_t)room));
    }
    fprintf(stderr, "\r%s\033[K", line.data);
}

void meter_update(struct meter *meter, int64_t done, int64_t total)
{
    const int64_t now_ms = clock_steady_ms();

    if (meter->next_ms == 0) {
        meter->pace = pace_from(now_ms, done);
        meter->next_ms = terminal_is_lively(STDERR_FILENO) ? now_ms + METER_DELAY_MS : INT64_MAX;
    }
    if (now_ms < meter->next_ms) {
        return;
    }
    meter->next_ms = now_ms + METER_REDRAW_MS;
    meter->is_shown = !terminal_is_lent(STDERR_FILENO);
    if (meter->is_shown) {
        draw(meter, done, total, pace_update(&meter->pace, now_ms, done));
    }
}

void meter_clear(struct meter *meter)
{
    if (meter->is_shown) {
        fputs("\r\033[K", stderr);
        meter->is_shown = false;
    }
}
