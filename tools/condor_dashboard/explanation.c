/* explanation.c - what condor_why would answer, as a part of a page. */
#include <math.h>

#include "lib/base/text.h"
#include "lib/why/ask.h"
#include "tools/condor_dashboard/pages.h"

static struct label label_of_seconds(double seconds)
{
    return label_of_duration(llround(fmin(seconds, 1e12) * 1000));
}

static double sum_of(const double *seconds, size_t count)
{
    double sum = 0;

    for (size_t i = 0; i < count; i++) {
        sum += seconds[i];
    }
    return sum;
}

static void draw_part(struct buffer *out, const char *key, const char *label, double from_s,
                      double seconds, double whole_s)
{
    if (seconds > 0) {
        markup(out, "<rect class='%s' x='%g%%' width='%g%%'><title>%s: %s</title></rect>", key,
               100 * from_s / whole_s, 100 * seconds / whole_s, label,
               label_of_seconds(seconds).text);
    }
}

static void draw_times(const struct visit *visit, const struct why_finding *finding)
{
    double longest_s = 0;
    double most_s[WHY_USE_COUNT] = { 0 };

    ARRAY_FOREACH(times, &finding->times) {
        longest_s = fmax(longest_s, sum_of(times->seconds, WHY_USE_COUNT));
    }
    markup(visit->out, "<table class='times'>");
    ARRAY_FOREACH(times, &finding->times) {
        markup(visit->out, "<tr><td>%s</td><td class='long'><svg class='bar'>", times->label ?: "");
        for (enum why_use use = 0; use < WHY_USE_COUNT; use++) {
            draw_part(visit->out, why_use_key(use), why_use_label(use), sum_of(times->seconds, use),
                      times->seconds[use], longest_s);
            most_s[use] = fmax(most_s[use], times->seconds[use]);
        }
        markup(visit->out, "</svg></td><td class='number'>%s</td></tr>\n",
               label_of_seconds(sum_of(times->seconds, WHY_USE_COUNT)).text);
    }
    markup(visit->out, "</table><ul class='legend'>");
    for (enum why_use use = 0; use < WHY_USE_COUNT; use++) {
        if (most_s[use] > longest_s / 500) {
            frame_legend(visit, why_use_key(use), why_use_label(use));
        }
    }
    markup(visit->out, "</ul>\n");
}

static void draw_path(const struct visit *visit, const struct why_finding *finding,
                      const char *schedd)
{
    enum {
        MOST_STEPS = 100
    };
    static const char *const parts[][2] = { { "suspended", "PRE and POST scripts" },
                                            { "untold", "waiting for DAGMan" },
                                            { "queued", "queued" },
                                            { "input", "in transfer" },
                                            { "running", "running" } };
    double whole_s = 0;
    double from_s = 0;

    ARRAY_FOREACH(step, &finding->path) {
        whole_s += step->before_submit_s + step->queue_s + step->transfer_s + step->run_s;
    }
    markup(visit->out, "<table class='times'>");
    for (size_t i = 0; i < finding->path.count && i < MOST_STEPS; i++) {
        const struct why_step *step = &finding->path.items[i];
        const double scripts_s = step->post_script_s + step->pre_script_s;
        const double seconds[] = { scripts_s, fmax(step->before_submit_s - scripts_s, 0),
                                   step->queue_s, step->transfer_s, step->run_s };
        AUTO_FREE char *address = address_of_job(step->job ?: "", schedd ?: "");

        markup(visit->out, "<tr><td><a href='%s'>%s</a></td><td class='long'><svg class='bar'>",
               address, step->node);
        for (size_t part = 0; part < COUNT_OF(parts); part++) {
            draw_part(visit->out, parts[part][0], parts[part][1], from_s, seconds[part], whole_s);
            from_s += seconds[part];
        }
        markup(visit->out, "</svg></td><td class='number'>%s</td></tr>\n",
               label_of_seconds(sum_of(seconds, COUNT_OF(seconds))).text);
    }
    markup(visit->out, "</table><ul class='legend'>");
    for (size_t part = 0; part < COUNT_OF(parts); part++) {
        frame_legend(visit, parts[part][0], parts[part][1]);
    }
    if (finding->path.count > MOST_STEPS) {
        markup(visit->out, "<li>the first %d of %zu nodes</li>", MOST_STEPS, finding->path.count);
    }
    markup(visit->out, "</ul>\n");
}

static void add_command(struct buffer *out, const char *command)
{
    AUTO_STRINGS lines = { 0 };

    text_split(command, "\n", &lines);
    markup(out, "<pre>");
    ARRAY_FOREACH(line, &lines) {
        markup(out, "%s\n", *line);
    }
    markup(out, "</pre>\n");
}

static void link_jobs(struct buffer *out, const struct why_finding *finding, const char *schedd)
{
    enum {
        MOST_LINKS = 12
    };

    markup(out, "<li>They are jobs");
    for (size_t i = 0; i < finding->jobs.count && i < MOST_LINKS; i++) {
        const struct label id = label_of_job(finding->jobs.items[i]);
        AUTO_FREE char *address = address_of_job(id.text, schedd ?: "");

        markup(out, "%s <a href='%s'>%s</a>", i > 0 ? "," : "", address, id.text);
    }
    if (finding->jobs.count > MOST_LINKS) {
        markup(out, " and %s more", label_of_count(finding->jobs.count - MOST_LINKS).text);
    }
    markup(out, ".</li>\n");
}

static void add_finding(const struct visit *visit, const struct why_finding *finding,
                        size_t job_count, const char *schedd)
{
    struct buffer *out = visit->out;

    markup(out, "<article class='finding%s' data-cause='%s'><h3>%s</h3>\n<ul class='evidence'>",
           finding->is_trouble ? " trouble" : "", finding->cause, finding->verdict);
    ARRAY_FOREACH(evidence, &finding->evidence) {
        markup(out, "<li>%s</li>\n", *evidence);
    }
    if (finding->jobs.count > 1 && finding->jobs.count < job_count) {
        link_jobs(out, finding, schedd);
    }
    markup(out, "</ul>");
    if (finding->times.count > 0) {
        draw_times(visit, finding);
    }
    if (finding->path.count > 0) {
        draw_path(visit, finding, schedd);
    }
    ARRAY_FOREACH(advice, &finding->advice) {
        markup(out, "<p class='advice'>%s</p>\n", advice->text);
        if (advice->command != NULL) {
            add_command(out, advice->command);
        }
    }
    markup(out, "</article>\n");
}

void section_explanation(struct visit *visit, const char *subject, const char *schedd)
{
    struct why_question question = { subject, visit->schedd, .reads_files = false };
    struct error error;

    question.schedd.name = schedd ?: question.schedd.name;

    AUTO(why_answer) *answer = why_ask(visit->config, &question, &error);

    frame_section(visit, "why", "Why");
    if (answer == NULL) {
        frame_empty(visit, error.message);
        return;
    }
    markup(visit->out, "<small>as condor_why %s tells it</small></header>\n", answer->subject);
    ARRAY_FOREACH(finding, &answer->findings) {
        add_finding(visit, *finding, answer->job_count, schedd);
    }
    markup(visit->out, "</section>\n");
}
