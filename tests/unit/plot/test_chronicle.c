/* From events and ads to phases, figures and pictures. */
#include "tests/unit/testing.h"

#include <expat.h>
#include <math.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/eventlog/splitter.h"
#include "lib/plot/figures.h"
#include "lib/plot/plot.h"
#include "lib/plot/sources.h"

enum {
    LARGEST_PICTURE = 1 << 20
};

#define START_MS INT64_C(1769860800000)

/* Events as HTCondor words them, by a letter. */
static const char *const wordings[][3] = {
    { "S", "000", "Job submitted from host: <192.0.2.1:9618>" },
    { "X", "001", "Job executing on host: <192.0.2.2:9618>\n\tSlotName: slot1_2@a.example.org" },
    { "Y", "001",
      "Job executing on host: <192.0.2.3:9618?addrs=192.0.2.3-9618&alias=b.example.org&noUDP>" },
    { "Z", "001", "Job executing on host: <[2001:db8::1]:9618?sock=x>" },
    { "V", "004", "Job was evicted." },
    { "T", "005",
      "Job terminated.\n\t(1) Normal termination (return value 0)\n\t\tUsr 0 00:00:00" },
    { "F", "005", "Job terminated.\n\t(1) Normal termination (return value 3)" },
    { "K", "005", "Job terminated.\n\t(0) Abnormal termination (signal 9)" },
    { "M", "006", "Image size of job updated: 1" },
    { "A", "009", "Job was aborted." },
    { "P", "010", "Job was suspended." },
    { "U", "011", "Job was unsuspended." },
    { "H", "012", "Job was held." },
    { "R", "013", "Job was released." },
    { "i", "040", "Started transferring input files\n\tTransferring to host: <192.0.2.2:9618>" },
    { "j", "040", "Finished transferring input files" },
    { "o", "040", "Started transferring output files" },
    { "p", "040", "Finished transferring output files" },
};

static void tell(struct chronicle *chronicle, char letter, int proc, int second)
{
    struct event_splitter splitter = { 0 };
    AUTO_BUFFER text = { 0 };
    struct event event;
    struct error error;
    size_t i = 0;

    while (*wordings[i][0] != letter) {
        i++;
    }
    buffer_printf(&text, "%s (007.%03d.000) 2026-01-31 12:%02d:%02dZ %s\n...\n", wordings[i][1],
                  proc, second / 60, second % 60, wordings[i][2]);
    event_splitter_add(&splitter, text.data, text.length);
    assert_int_equal(event_splitter_next(&splitter, &event, &error), EVENT_FOUND);
    chronicle_take_event(chronicle, &event, 0);
    event_splitter_release(&splitter);
}

/* Each stint's host and its spans that last, with their seconds; then the last job's fate. */
static void assert_story(struct chronicle *chronicle, const char *wanted)
{
    AUTO_BUFFER story = { 0 };

    chronicle_close(chronicle);
    ARRAY_FOREACH(stint, &chronicle->stints) {
        buffer_printf(&story, "[%s]", (*stint)->host ? (*stint)->host->label : "");
        ARRAY_FOREACH(span, &(*stint)->spans) {
            if (span->end_ms > span->start_ms) {
                buffer_printf(&story, " %s %g", phase_names[span->phase].key,
                              (double)(span->end_ms - span->start_ms) / 1000);
            }
        }
        buffer_add_text(&story, "; ");
    }
    buffer_add_text(&story, fate_names[chronicle->jobs.items[chronicle->jobs.count - 1]->fate]);
    assert_string_equal(story.data, wanted);
}

static void test_events_become_phases(void **state)
{
    /* A letter a second; a dot is one with no event. */
    static const char *const cases[][2] = {
        { "S.X..T", "[a] queued 2 running 3; succeeded" },
        { "Si.jX.o.pT", "[a] queued 1 input 3 running 2 output 2 running 1; succeeded" },
        { "SY.F", "[b] queued 1 failing 2; failed" },
        { "SZ.K", "[[2001:db8::1]] queued 1 failing 2; failed" },
        { "SX.V.Y.T", "[a] queued 1 interrupted 2; [b] queued 2 running 2; succeeded" },
        { "SXP.U.T", "[a] queued 1 running 1 suspended 2 running 2; succeeded" },
        { "SXHV.R.XT", "[a] queued 1 interrupted 1; [a] held 3 queued 2 running 1; succeeded" },
        { "SXA.V", "[a] queued 1 interrupted 1; removed" },
        { "Si.H.M", "[192.0.2.2] queued 1 input 2; [] held 2; held" },
        { "SX..M", "[a] queued 1 running 3; running" },
        { "X.T", "[a] running 2; succeeded" },
        { "SX.Y.T", "[a] queued 1 interrupted 2; [b] running 2; succeeded" },
        { "SXT.SYF", "[a] queued 1 running 1; [b] queued 1 failing 1; failed" },
        { "T", "succeeded" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(chronicle) *chronicle = chronicle_new();

        for (int second = 0; cases[i][0][second] != '\0'; second++) {
            if (cases[i][0][second] != '.') {
                tell(chronicle, cases[i][0][second], 0, second);
            }
        }
        assert_story(chronicle, cases[i][1]);
    }
}

#define RAN                                                                                        \
    "JobCurrentStartDateMs=12000;JobCurrentStartExecutingDateMs=12250;LastRemoteHost=\"s@n\";"

static void test_ads_become_phases(void **state)
{
    static const struct {
        const char *attributes;
        const char *story;
        bool is_whole;
    } cases[] = {
        { "JobStatus=1", "[] queued 20; idle", true },
        { "JobStatus=5;EnteredCurrentStatus=15;NumHolds=1", "[] queued 5 held 15; held", true },
        { RAN "JobStatus=2;JobCurrentStartTransferOutputDateMs=13000",
          "[n] queued 2 input 0.25 running 17.75; running", true },
        { RAN "JobStatus=7;LastSuspensionTime=20;TotalSuspensions=1",
          "[n] queued 2 input 0.25 running 7.75 suspended 10; running", true },
        { RAN "JobStatus=4;ExitCode=0;JobCurrentStartTransferOutputDateMs=13000;"
              "JobCurrentEndDateMs=13500",
          "[n] queued 2 input 0.25 running 0.75 output 0.5; succeeded", true },
        { RAN "JobStatus=4;ExitBySignal=true;JobCurrentEndDateMs=13250;NumShadowStarts=2;"
              "JobStartDate=11",
          "[n] queued 1 untold 1 input 0.25 failing 1; failed", false },
        { RAN "JobStatus=1;JobCurrentEndDateMs=14000",
          "[n] queued 2 input 0.25 interrupted 1.75; [] queued 16; idle", true },
        { RAN "JobStatus=3;JobCurrentEndDateMs=14000;EnteredCurrentStatus=13",
          "[n] queued 2 input 0.25 interrupted 1.75; removed", true },
        { "JobStatus=4;JobCurrentStartDate=12;EnteredCurrentStatus=15;LastRemoteHost=\"n\"",
          "[n] queued 2 running 3; succeeded", true },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(chronicle) *chronicle = chronicle_new();
        AUTO(classad) *ad = classad_new();
        AUTO_STRINGS words = { 0 };

        text_split("QDateMs=10000;ServerTime=30", ";=", &words);
        text_split(cases[i].attributes, ";=", &words);
        for (size_t word = 0; word < words.count; word += 2) {
            classad_set_formula(ad, words.items[word], words.items[word + 1]);
        }
        assert_int_equal(chronicle_take_ad(chronicle, ad), cases[i].is_whole);
        assert_story(chronicle, cases[i].story);
    }
}

static void add_run(struct chronicle *chronicle, const char *host, int64_t from_ms, int64_t run_ms)
{
    struct plot_job *job =
        chronicle_add(chronicle, (struct job_id){ 1, (int32_t)chronicle->jobs.count });

    chronicle_enter(chronicle, job, PHASE_QUEUED, START_MS);
    chronicle_enter(chronicle, job, PHASE_RUNNING, START_MS + from_ms);
    chronicle_place(chronicle, job, host);
    chronicle_end(chronicle, job, FATE_SUCCEEDED, START_MS + from_ms + run_ms);
}

static void test_figures_of_a_slow_half(void **state)
{
    AUTO(chronicle) *chronicle = chronicle_new();
    const struct plot_host *slowest = NULL;

    (void)state;
    for (int64_t i = 0; i < 11; i++) {
        add_run(chronicle, "slot1@node10", 0, 18 * INT64_C(60000));
        add_run(chronicle, "slot1@node9", i / 4 * 6 * 60000, 6 * INT64_C(60000));
    }
    chronicle_close(chronicle);

    AUTO_LOAD load = load_of(chronicle, &chronicle->stints, 2);
    const struct spread spread = spread_of(chronicle, 20);

    assert_string_equal(chronicle->hosts.items[0]->name, "node9");
    assert_int_equal(chronicle->most_at_once, 15);
    assert_int_equal(durations_at(&chronicle->runs, 0.5), 12 * 60000);
    assert_int_equal(lround(3 * load_at(&load, 0, PHASES_ON_HOSTS)), 3 * 15);
    assert_int_equal(lround(3 * load_at(&load, 1, PHASES_ON_HOSTS)), 15 + 2 * 14);
    assert_int_equal(lround(3 * load_at(&load, 1, PHASES_OF_WAITING)), 3);
    assert_int_equal(spread.count, 19);
    assert_int_equal(spread.jobs[6], 11);
    assert_int_equal(spread.jobs[18], 11);
    assert_int_equal(slowest_hosts(chronicle, &slowest, 1), 2);
    assert_string_equal(slowest->name, "node10");
}

static void test_one_long_run_does_not_hide_the_others(void **state)
{
    AUTO(chronicle) *chronicle = chronicle_new();

    (void)state;
    add_run(chronicle, "a", 0, 3000);
    add_run(chronicle, "a", 0, 12000);
    add_run(chronicle, "a", 0, 86400000);
    chronicle_close(chronicle);

    const struct spread spread = spread_of(chronicle, 20);

    assert_false(spread.is_even);
    assert_int_equal(spread.edges_ms[0], 2000);
    assert_int_equal(spread.tallest, 1);
}

static void assert_drawable(struct chronicle *chronicle)
{
    AUTO_BUFFER svg = { 0 };
    AUTO_BUFFER text = { 0 };
    XML_Parser parser = XML_ParserCreate("UTF-8");

    chronicle->title = xstrdup("</title>\033\xff");
    chronicle_close(chronicle);
    plot_write_svg(chronicle, &svg);
    plot_write_text(chronicle, (struct plot_terminal){ .columns = PLOT_LEAST_COLUMNS }, &text);
    assert_int_equal(XML_Parse(parser, svg.data, (int)svg.length, true), XML_STATUS_OK);
    XML_ParserFree(parser);
    assert_in_range(svg.length, 1, LARGEST_PICTURE);
    assert_null(strstr(svg.data, "width='-"));
    assert_in_range(text.length, 1, 8000);
    assert_null(strchr(text.data, '\033'));
}

/* The load has to add up to the spans, whatever the order of the events and of their times. */
static void test_any_events_can_be_drawn(void **state)
{
    struct dice dice = dice_new(1);

    (void)state;
    for (int round = 0; round < 60; round++) {
        AUTO(chronicle) *chronicle = chronicle_new();
        double spent_ms = 0;

        for (int i = 0; i <= round * 4; i++) {
            tell(chronicle, *wordings[roll(&dice, COUNT_OF(wordings))][0],
                 roll(&dice, 1 + round / 2),
                 round % 3 == 0 ? roll(&dice, 3600) : i * (round % 3 - 1));
        }
        assert_drawable(chronicle);

        AUTO_LOAD load = load_of(chronicle, &chronicle->stints, 7);

        ARRAY_FOREACH(stint, &chronicle->stints) {
            spent_ms += (double)((*stint)->end_ms - (*stint)->spans.items[0].start_ms);
        }
        for (size_t i = 0; i < load.count; i++) {
            spent_ms -= load_at(&load, i, (struct phases){ 0, PHASE_COUNT }) *
                        (double)axis_length_ms(chronicle) / (double)load.count;
        }
        assert_true(fabs(spent_ms) < 1);
    }
}

/* Around each change of layout, and far beyond. */
static void test_pictures_stay_small(void **state)
{
    static const int cases[][2] = { { 48, 48 },  { 49, 49 },   { 257, 1 },
                                    { 1500, 3 }, { 1501, 33 }, { 20000, 5000 } };
    struct dice dice = dice_new(2);

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(chronicle) *chronicle = chronicle_new();

        for (int job = 0; job < cases[i][0]; job++) {
            AUTO_FREE char *host = xasprintf("s@<b>\033%d", job % cases[i][1]);

            add_run(chronicle, host, cases[i][1] > 1 ? roll(&dice, 9000000) : 0,
                    1 + roll(&dice, 90000));
        }
        assert_drawable(chronicle);
    }
}

static void test_times_at_the_ends_of_the_range(void **state)
{
    AUTO(chronicle) *chronicle = chronicle_new();

    (void)state;
    add_run(chronicle, "a", 0, 1);
    add_run(chronicle, "a", 0, 1);
    add_run(chronicle, "b", 0, INT64_MAX - START_MS);
    chronicle_enter(chronicle, chronicle_add(chronicle, (struct job_id){ 2, 0 }), PHASE_HELD,
                    INT64_MIN);
    assert_drawable(chronicle);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_events_become_phases),
        cmocka_unit_test(test_ads_become_phases),
        cmocka_unit_test(test_figures_of_a_slow_half),
        cmocka_unit_test(test_one_long_run_does_not_hide_the_others),
        cmocka_unit_test(test_any_events_can_be_drawn),
        cmocka_unit_test(test_pictures_stay_small),
        cmocka_unit_test(test_times_at_the_ends_of_the_range),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
