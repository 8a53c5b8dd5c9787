/* text_writer.c - each finding as a verdict, its evidence, its tables and its advice. */
#include <ctype.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "lib/why/phrase.h"
#include "lib/why/writers.h"

enum {
    RANGES_SHOWN = 6,
    STEPS_SHOWN = 25,
    WIDEST_NODE = 40,
    BAR_WIDTH = 20,
};

/* A row is left out if it is less than this part of each column. */
#define NEGLIGIBLE 0.005

struct page {
    struct why_style style;
    struct buffer *out;
};

/* A number stays with the word after it, which may be its unit. */
static size_t unbroken_length(const char *text)
{
    const size_t length = strcspn(text, " ");
    const bool is_number =
        length > 0 && isdigit((unsigned char)text[length - 1]) && text[length] == ' ';

    return is_number ? length + 1 + strcspn(text + length + 1, " ") : length;
}

/* Begins with `lead`, and further lines with as many blanks. */
static void add_paragraph(const struct page *page, const char *lead, const char *text)
{
    const int indent = (int)strlen(lead);
    size_t column = indent;

    buffer_add_text(page->out, lead);
    for (const char *word = text; *word != '\0';) {
        const size_t blanks = strspn(word, " ");
        const size_t length = blanks + unbroken_length(word + blanks);

        if (page->style.width > 0 && word != text && column + length > (size_t)page->style.width) {
            buffer_printf(page->out, "\n%*s", indent, "");
            buffer_add(page->out, word + blanks, length - blanks);
            column = indent + length - blanks;
        } else {
            buffer_add(page->out, word, length);
            column += length;
        }
        word += length;
    }
    buffer_add_char(page->out, '\n');
}

static void add_jobs(const struct page *page, const struct why_finding *finding)
{
    const struct job_id *ids = finding->jobs.items;
    AUTO_BUFFER text = { 0 };
    size_t next = 0;

    buffer_add_text(&text, "They are jobs ");
    for (int ranges = 0; next < finding->jobs.count && ranges < RANGES_SHOWN; ranges++) {
        const size_t first = next++;

        while (next < finding->jobs.count && ids[next].cluster == ids[first].cluster &&
               ids[next].proc - 1 == ids[next - 1].proc) {
            next++;
        }
        buffer_printf(&text, "%s%s", first == 0 ? "" : ", ", phrase_id(ids[first]).text);
        if (next - first > 1) {
            buffer_printf(&text, "%s%s", next - first == 2 ? ", " : " to ",
                          phrase_id(ids[next - 1]).text);
        }
    }
    if (next < finding->jobs.count) {
        buffer_printf(&text, " and %zu more", finding->jobs.count - next);
    }
    buffer_add_char(&text, '.');
    add_paragraph(page, "  - ", buffer_text(&text));
}

static double total_s(const struct why_times *times)
{
    double sum_s = 0;

    for (enum why_use use = WHY_IN_TRANSFER; use < WHY_USE_COUNT; use++) {
        sum_s += times->seconds[use];
    }
    return sum_s;
}

static void add_times(const struct page *page, const struct why_finding *finding)
{
    const double scale_s = total_s(&finding->times.items[0]);

    buffer_printf(page->out, "\n    %-26s",
                  finding->jobs.count > 1 || finding->times.count > 1 ? "Mean time of a job"
                                                                      : "Time");
    ARRAY_FOREACH(times, &finding->times) {
        buffer_printf(page->out, " %12s", times->label);
    }
    buffer_add_char(page->out, '\n');
    for (enum why_use use = 0; use < WHY_USE_COUNT; use++) {
        const double part = use >= WHY_IN_TRANSFER && scale_s > 0
                                ? finding->times.items[0].seconds[use] / scale_s
                                : 0;
        bool is_shown = false;

        ARRAY_FOREACH(times, &finding->times) {
            is_shown |= times->seconds[use] >= fmax(NEGLIGIBLE * scale_s, 0.001);
        }
        if (!is_shown) {
            continue;
        }
        buffer_printf(page->out, "    %-26s", why_use_label(use));
        ARRAY_FOREACH(times, &finding->times) {
            buffer_printf(page->out, " %12s", phrase_time(times->seconds[use]).text);
        }
        for (long i = 0; i < lround(BAR_WIDTH * part); i++) {
            buffer_add_text(page->out, i == 0 ? "  #" : "#");
        }
        buffer_add_char(page->out, '\n');
    }
}

static double length_s(const struct why_step *step)
{
    return step->before_submit_s + step->queue_s + step->transfer_s + step->run_s;
}

/* Of a long path, only steps that are longer than this are shown. */
static double least_shown_s(const struct why_finding *finding)
{
    double sum_s = 0;

    ARRAY_FOREACH(step, &finding->path) {
        sum_s += length_s(step);
    }
    return finding->path.count > STEPS_SHOWN ? sum_s / STEPS_SHOWN : -1;
}

static void add_path(const struct page *page, const struct why_finding *finding)
{
    const double least_s = least_shown_s(finding);
    int width = (int)strlen("Node");
    size_t left_out = 0;

    ARRAY_FOREACH(step, &finding->path) {
        width = MAX(width, (int)MIN(strlen(step->node), WIDEST_NODE));
    }
    buffer_printf(page->out, "\n    %-*s %9s %8s %8s %8s %8s %8s\n", width, "Node", "Job",
                  "Scripts", "DAGMan", "Queue", "Transfer", "Running");
    ARRAY_FOREACH(step, &finding->path) {
        const double scripts_s = step->post_script_s + step->pre_script_s;

        if (length_s(step) <= least_s) {
            left_out++;
            continue;
        }
        buffer_printf(page->out, "    %-*s %9s %8s %8s %8s %8s %8s\n", width, step->node, step->job,
                      phrase_time(scripts_s).text,
                      phrase_time(fmax(step->before_submit_s - scripts_s, 0)).text,
                      phrase_time(step->queue_s).text, phrase_time(step->transfer_s).text,
                      phrase_time(step->run_s).text);
    }
    if (left_out > 0) {
        buffer_printf(page->out, "    (and %s, which -json lists)\n",
                      phrase_count((double)left_out, "short step").text);
    }
}

static void add_lines(const struct page *page, const char *lead, const char *lines)
{
    for (const char *line = lines; *line != '\0'; line += *line == '\n') {
        const size_t length = strcspn(line, "\n");

        buffer_printf(page->out, "%s%.*s\n", lead, (int)length, line);
        line += length;
    }
}

static void add_finding(const struct page *page, const struct why_finding *finding,
                        size_t job_count)
{
    const bool is_of_some = finding->jobs.count > 1 && finding->jobs.count < job_count;

    buffer_add_text(page->out, page->style.is_bold ? "\033[1m" : "");
    add_paragraph(page, "", finding->verdict);
    buffer_add_text(page->out, page->style.is_bold ? "\033[0m" : "");
    buffer_add_text(page->out, finding->evidence.count > 0 || is_of_some ? "\n" : "");
    ARRAY_FOREACH(line, &finding->evidence) {
        add_paragraph(page, "  - ", *line);
    }
    if (is_of_some) {
        add_jobs(page, finding);
    }
    if (finding->times.count > 0) {
        add_times(page, finding);
    }
    if (finding->path.count > 0) {
        add_path(page, finding);
    }
    if (finding->quote_source != NULL) {
        buffer_printf(page->out, "\n  %s:\n", finding->quote_source);
    }
    ARRAY_FOREACH(line, &finding->quote) {
        buffer_printf(page->out, "    | %s\n", *line);
    }
    ARRAY_FOREACH(advice, &finding->advice) {
        buffer_add_text(page->out, advice == finding->advice.items ? "\n  What to do:\n" : "");
        add_paragraph(page, "    ", advice->text);
        add_lines(page, "        ", advice->command ?: "");
    }
}

void why_write_text(const struct why_answer *answer, struct why_style style, struct buffer *out)
{
    const struct page page = { style, out };

    ARRAY_FOREACH(finding, &answer->findings) {
        buffer_add_text(out, finding == answer->findings.items ? "" : "\n");
        add_finding(&page, *finding, answer->job_count);
    }
}
