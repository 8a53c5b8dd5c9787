/* json_writer.c - an answer as the object that docs/why.md describes. */
#include <jansson.h>
#include <math.h>

#include "lib/why/phrase.h"
#include "lib/why/writers.h"

enum {
    SIGNIFICANT_DIGITS = 15
};

/* JSON cannot hold text that is not UTF-8, such as some programs' messages. */
static json_t *text_of(const char *text)
{
    if (text == NULL) {
        return json_null();
    }

    json_t *string = json_string(text);
    AUTO_BUFFER plain = { 0 };

    for (; string == NULL && *text != '\0'; text++) {
        buffer_printf(&plain, (unsigned char)*text < 0x80 ? "%c" : "\\x%02x", (unsigned char)*text);
    }
    return string ?: json_string(buffer_text(&plain));
}

static double to_the_millisecond(double seconds)
{
    return round(1000 * seconds) / 1000;
}

static json_t *texts_of(const struct strings *texts)
{
    json_t *list = json_array();

    ARRAY_FOREACH(text, texts) {
        json_array_append_new(list, text_of(*text));
    }
    return list;
}

static json_t *times_of(const struct why_times *times)
{
    json_t *object = json_pack("{so}", "label", text_of(times->label));

    for (enum why_use use = 0; use < WHY_USE_COUNT; use++) {
        json_object_set_new(object, why_use_key(use),
                            json_real(to_the_millisecond(times->seconds[use])));
    }
    return object;
}

static json_t *step_of(const struct why_step *step)
{
    return json_pack("{so ss sf sf sf sf sf sf}", "node", text_of(step->node), "job", step->job,
                     "post_script", to_the_millisecond(step->post_script_s), "pre_script",
                     to_the_millisecond(step->pre_script_s), "dagman",
                     to_the_millisecond(
                         fmax(step->before_submit_s - step->post_script_s - step->pre_script_s, 0)),
                     "queue", to_the_millisecond(step->queue_s), "transfer",
                     to_the_millisecond(step->transfer_s), "run", to_the_millisecond(step->run_s));
}

static json_t *finding_of(const struct why_finding *finding)
{
    json_t *jobs = json_array();
    json_t *times = json_array();
    json_t *path = json_array();
    json_t *advice = json_array();

    ARRAY_FOREACH(id, &finding->jobs) {
        json_array_append_new(jobs, json_string(phrase_id(*id).text));
    }
    ARRAY_FOREACH(column, &finding->times) {
        json_array_append_new(times, times_of(column));
    }
    ARRAY_FOREACH(step, &finding->path) {
        json_array_append_new(path, step_of(step));
    }
    ARRAY_FOREACH(item, &finding->advice) {
        json_array_append_new(advice, json_pack("{so so}", "text", text_of(item->text), "command",
                                                text_of(item->command)));
    }
    return json_pack("{ss sb so so so so so so so so}", "cause", finding->cause, "trouble",
                     finding->is_trouble, "verdict", text_of(finding->verdict), "evidence",
                     texts_of(&finding->evidence), "times", times, "path", path, "quote_source",
                     text_of(finding->quote_source), "quote", texts_of(&finding->quote), "advice",
                     advice, "jobs", jobs);
}

static int add_piece(const char *piece, size_t length, void *out)
{
    buffer_add(out, piece, length);
    return 0;
}

void why_write_json(const struct why_answer *answer, struct buffer *out)
{
    json_t *findings = json_array();

    ARRAY_FOREACH(finding, &answer->findings) {
        json_array_append_new(findings, finding_of(*finding));
    }

    json_t *whole =
        json_pack("{so ss sI so}", "subject", text_of(answer->subject), "kind", answer->kind,
                  "job_count", (json_int_t)answer->job_count, "findings", findings);

    ASSERT(json_dump_callback(whole, add_piece, out,
                              JSON_INDENT(2) | JSON_REAL_PRECISION(SIGNIFICANT_DIGITS)) == 0);
    buffer_add_char(out, '\n');
    json_decref(whole);
}
