/* An event's text: what is written, and what is understood of it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/eventlog/layout.h"
#include "lib/eventlog/splitter.h"

enum {
    NOON = 1769860800, /* 2026-01-31 12:00:00 UTC */
    DAY = 86400,
};

#define STAMP " (007.003.000) 2026-01-31 12:00:00 "
#define NO_CPU(what) "\t\tUsr 0 00:00:00, Sys 0 00:00:00  -  " what " Usage\n"
#define NO_BYTES(span)                                                                             \
    "\t0  -  " span " Bytes Sent By Job\n\t0  -  " span " Bytes Received By Job\n"

static const struct job_id job = { 7, 3 };

/* clang-format off */
static const struct {
    enum event_kind kind;
    const char *details;
    const char *text;
} samples[] = {
    { EVENT_SUBMIT, "SubmitHost=\"<127.0.0.1:9618>\"",
      "000" STAMP "Job submitted from host: <127.0.0.1:9618>\n...\n" },
    { EVENT_SUBMIT, "SubmitHost=\"<h>\";LogNotes=\"DAG Node: A\";UserNotes=\"100%s\"",
      "000" STAMP "Job submitted from host: <h>\n    DAG Node: A\n    100%s\n...\n" },
    { EVENT_EXECUTE, "ExecuteHost=\"<h>\";SlotName=\"slot1_2@h\";ExecuteProps=[Cpus=2]",
      "001" STAMP "Job executing on host: <h>\n\tSlotName: slot1_2@h\n\tCpus = 2\n...\n" },
    { EVENT_JOB_AD_INFORMATION, "Size=2;Note=\"...\"",
      "028" STAMP "Job ad information event triggered.\nNote = \"...\"\nSize = 2\n...\n" },
    { EVENT_EVICTED, "Reason=\"drained\"",
      "004" STAMP "Job was evicted.\n\t(0) CPU times\n" NO_CPU("Run Remote") NO_CPU("Run Local")
      NO_BYTES("Run") "\tReason: drained\n...\n" },
    { EVENT_TERMINATED,
      "TerminatedNormally=true;ReturnValue=42;RunRemoteUserCpu=90061;RunRemoteSysCpu=59;"
      "TotalRemoteUserCpu=3600;SentBytes=5000000000;RequestCpus=1;Cpus=1;DiskUsage=35;"
      "RequestDisk=35;Disk=2048;MemoryUsage=5;RequestMemory=1;Memory=128",
      "005" STAMP "Job terminated.\n\t(1) Normal termination (return value 42)\n"
      "\t\tUsr 1 01:01:01, Sys 0 00:00:59  -  Run Remote Usage\n" NO_CPU("Run Local")
      "\t\tUsr 0 01:00:00, Sys 0 00:00:00  -  Total Remote Usage\n" NO_CPU("Total Local")
      "\t5000000000  -  Run Bytes Sent By Job\n\t0  -  Run Bytes Received By Job\n"
      NO_BYTES("Total")
      "\tPartitionable Resources :    Usage  Request Allocated \n"
      "\t   Cpus                 :                 1         1 \n"
      "\t   Disk (KB)            :       35       35      2048 \n"
      "\t   Memory (MB)          :        5        1       128 \n...\n" },
    { EVENT_TERMINATED,
      "TerminatedNormally=false;TerminatedBySignal=9;CpusUsage=0.25;DiskUsage=123456789;"
      "Disk=12345678901",
      "005" STAMP "Job terminated.\n\t(0) Abnormal termination (signal 9)\n\t(0) No core file\n"
      NO_CPU("Run Remote") NO_CPU("Run Local") NO_CPU("Total Remote") NO_CPU("Total Local")
      NO_BYTES("Run") NO_BYTES("Total")
      "\tPartitionable Resources :        Usage  Request   Allocated \n"
      "\t   Cpus                 :         0.25                      \n"
      "\t   Disk (KB)            : 123456789             12345678901 \n...\n" },
    { EVENT_TERMINATED, "TerminatedNormally=false;TerminatedBySignal=11;CoreFile=\"/w/core\"",
      "005" STAMP "Job terminated.\n\t(0) Abnormal termination (signal 11)\n"
      "\t(1) Corefile in: /w/core\n"
      NO_CPU("Run Remote") NO_CPU("Run Local") NO_CPU("Total Remote") NO_CPU("Total Local")
      NO_BYTES("Run") NO_BYTES("Total") "...\n" },
    { EVENT_IMAGE_SIZE, "Size=35;MemoryUsage=5;ResidentSetSize=4820",
      "006" STAMP "Image size of job updated: 35\n\t5  -  MemoryUsage of job (MB)\n"
      "\t4820  -  ResidentSetSize of job (KB)\n...\n" },
    { EVENT_SHADOW_EXCEPTION, "Message=\"lost\"",
      "007" STAMP "Shadow exception!\n\tlost\n" NO_BYTES("Run") "...\n" },
    { EVENT_ABORTED, "", "009" STAMP "Job was aborted.\n...\n" },
    { EVENT_ABORTED, "Reason=\"...\"", "009" STAMP "Job was aborted.\n\t...\n...\n" },
    { EVENT_HELD, "HoldReason=\"Code 1 Subcode 1\";HoldReasonCode=3;HoldReasonSubCode=-7",
      "012" STAMP "Job was held.\n\tCode 1 Subcode 1\n\tCode 3 Subcode -7\n...\n" },
    { EVENT_RELEASED, "Reason=\"by ann\"", "013" STAMP "Job was released.\n\tby ann\n...\n" },
    { EVENT_DISCONNECTED, "DisconnectReason=\"cut\";StartdName=\"slot1@h\";StartdAddr=\"<h>\"",
      "022" STAMP "Job disconnected, attempting to reconnect\n    cut\n"
      "    Trying to reconnect to slot1@h <h>\n...\n" },
    { EVENT_RECONNECTED, "StartdName=\"slot1@h\";StartdAddr=\"<a>\";StarterAddr=\"<b>\"",
      "023" STAMP "Job reconnected to slot1@h\n    startd address: <a>\n"
      "    starter address: <b>\n...\n" },
    { EVENT_RECONNECT_FAILED, "Reason=\"lease ended\";StartdName=\"slot1@h\"",
      "024" STAMP "Job reconnection failed\n    lease ended\n"
      "    Can not reconnect to slot1@h, rescheduling job\n...\n" },
    { EVENT_GENERIC, "Info=\"step 3\"", "008" STAMP "step 3\n...\n" },
    { EVENT_SUSPENDED, "NumberOfPIDs=3",
      "010" STAMP "Job was suspended.\n\tNumber of processes actually suspended: 3\n...\n" },
    { EVENT_UNSUSPENDED, "", "011" STAMP "Job was unsuspended.\n...\n" },
    { EVENT_POST_SCRIPT, "TerminatedNormally=true;ReturnValue=1;DAGNodeName=\"A\"",
      "016" STAMP "POST Script terminated.\n\t(1) Normal termination (return value 1)\n"
      "    DAG Node: A\n...\n" },
    { EVENT_REMOTE_ERROR,
      "CriticalError=1;Daemon=\"starter\";ExecuteHost=\"<h:1>\";ErrorMsg=\"no disk\";"
      "HoldReasonCode=13;HoldReasonSubCode=28",
      "021" STAMP "Error from starter on <h:1>:\n\tno disk\n\tCode 13 Subcode 28\n...\n" },
    { EVENT_REMOTE_ERROR, "CriticalError=0;Daemon=\"starter\";ExecuteHost=\"h\";ErrorMsg=\"hi\"",
      "021" STAMP "Message from starter on h:\n\thi\n...\n" },
    { EVENT_ATTRIBUTE_UPDATE, "Attribute=\"A\";Value=\"2\";PriorValue=\"1\"",
      "033" STAMP "Changing job attribute A from 1 to 2\n...\n" },
    { EVENT_ATTRIBUTE_UPDATE, "Attribute=\"A\";Value=\"2\"",
      "033" STAMP "Setting job attribute A to 2\n...\n" },
    { EVENT_PRE_SKIP, "SkipEventLogNotes=\"DAG Node: A\"",
      "034" STAMP "PRE script return value is PRE_SKIP value\n    DAG Node: A\n...\n" },
    { EVENT_CLUSTER_SUBMIT, "SubmitHost=\"<h>\"",
      "035" STAMP "Cluster submitted from host: <h>\n...\n" },
    { EVENT_CLUSTER_REMOVE, "NextProcId=6;NextRow=3;Completion=1",
      "036" STAMP "Cluster removed\n\tMaterialized 6 jobs from 3 items.\tComplete\n...\n" },
    { EVENT_FACTORY_PAUSED, "Reason=\"held\";PauseCode=1",
      "037" STAMP "Job Materialization Paused\n\theld\n\tPauseCode 1\n...\n" },
    { EVENT_FACTORY_RESUMED, "", "038" STAMP "Job Materialization Resumed\n...\n" },
    { EVENT_FILE_TRANSFER, "Type=2;QueueingDelay=4;Host=\"<h>\"",
      "040" STAMP "Started transferring input files\n\tSeconds spent in queue: 4\n"
      "\tTransferring to host: <h>\n...\n" },
    { EVENT_FILE_TRANSFER, "Type=6;Note=\"Left behind: a/b\"",
      "040" STAMP "Finished transferring output files\n\tLeft behind: a/b\n...\n" },
    { EVENT_EVICTED,
      "RequestCpus=1;Cpus=1;RequestGpus=2;Gpus=2;GpusUsage=1.5;AssignedGpus=\"GPU-1,GPU-2\";"
      "GpusMemoryUsage=900;RequestWidgets=1",
      "004" STAMP "Job was evicted.\n\t(0) CPU times\n" NO_CPU("Run Remote") NO_CPU("Run Local")
      NO_BYTES("Run")
      "\tPartitionable Resources :    Usage  Request Allocated Assigned\n"
      "\t   Cpus                 :                 1         1 \n"
      "\t   Gpus (Average)       :     1.50        2         2 \"GPU-1,GPU-2\"\n"
      "\t   GpusMemory (MB)      :   900                       \n"
      "\t   Widgets              :                 1           \n...\n" },
};
/* clang-format on */

static void use_zone(const char *zone)
{
    setenv("TZ", zone, 1);
    tzset();
}

/* From "A=1;B=2". */
static struct classad *ad_of(const char *text)
{
    struct classad *ad = classad_new();
    AUTO_STRINGS pairs = { 0 };

    text_split(text, ";", &pairs);
    ARRAY_FOREACH(pair, &pairs) {
        char *value = *pair;
        const char *name = strsep(&value, "=");

        classad_set_formula(ad, name, value);
    }
    return ad;
}

static struct event event_of(const char *text)
{
    struct event event = { 0 };

    assert_true(event_parse_heading(text, strlen(text), &event));
    event.length = strlen(text);
    return event;
}

static void assert_details(const char *text, const char *wanted_text)
{
    const struct event event = event_of(text);
    AUTO(classad) *details = event_details(&event);
    AUTO(classad) *wanted = ad_of(wanted_text);

    CLASSAD_FOREACH(cursor, wanted, CLASSAD_WHOLE) {
        AUTO_BUFFER ours = { 0 };
        AUTO_BUFFER theirs = { 0 };

        value_print(classad_evaluate(details, cursor.name, NULL), &ours);
        value_print(classad_evaluate(wanted, cursor.name, NULL), &theirs);
        assert_string_equal(buffer_text(&ours), buffer_text(&theirs));
    }
}

static void each_kind_has_htcondors_text(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        AUTO(classad) *details = ad_of(samples[i].details);
        AUTO_BUFFER out = { 0 };

        event_write(samples[i].kind, job, NOON, details, &out);
        assert_string_equal(buffer_text(&out), samples[i].text);
    }
}

static void each_kind_is_read_back(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        const struct event event = event_of(samples[i].text);

        assert_int_equal(event.kind, samples[i].kind);
        assert_int_equal(job_id_compare(event.id, job), 0);
        assert_int_equal(event_time_s(&event, 0), NOON);
        assert_details(samples[i].text, samples[i].details);
    }
}

static void restyle(const char *text, enum event_form form, struct buffer *out)
{
    struct event_splitter splitter = { 0 };
    struct event event;
    struct error error;

    event_splitter_add(&splitter, text, strlen(text));
    assert_int_equal(event_splitter_next(&splitter, &event, &error), EVENT_FOUND);
    assert_int_equal(event.length, strlen(text));
    event_restyle(&event, &(struct event_style){ .form = form }, NOON, out);
    event_splitter_release(&splitter);
}

static void each_kind_comes_back_whole_from_xml_and_json(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        AUTO_BUFFER xml = { 0 };
        AUTO_BUFFER json = { 0 };
        AUTO_BUFFER text = { 0 };

        restyle(samples[i].text, EVENTS_AS_XML, &xml);
        restyle(xml.data, EVENTS_AS_JSON, &json);
        restyle(json.data, EVENTS_AS_TEXT, &text);
        assert_string_equal(text.data, samples[i].text);
    }
}

static void no_text_ends_an_event_in_any_form(void **state)
{
    const char *forgery = "\n...\n}\n{\n</c>\n<c>\n005" STAMP "\x1b\xff\"\\";
    AUTO(classad) *details = classad_new();

    (void)state;
    classad_set_string(details, "Reason", forgery);
    classad_set_string(details, forgery, "a name");
    for (enum event_form form = 0; form < EVENT_FORM_COUNT; form++) {
        AUTO_BUFFER text = { 0 };
        AUTO_BUFFER ignored = { 0 };

        for (size_t i = 0; i < 2; i++) {
            const struct event_heading heading = { .kind = i == 0 ? EVENT_ABORTED
                                                                  : EVENT_JOB_AD_INFORMATION,
                                                   .id = job };

            buffer_truncate(&text, 0);
            event_write_styled(&heading, details, &(struct event_style){ .form = form }, &text);
            restyle(text.data, form, &ignored);
        }
    }
}

static size_t lines_written(int kind, const char *text)
{
    AUTO(classad) *details = classad_new();
    AUTO_BUFFER out = { 0 };
    size_t count = 0;

    for (const struct event_line *line = event_layout_of(kind)->lines; line->pattern; line++) {
        for (size_t i = 0; i < COUNT_OF(line->attributes) && line->attributes[i]; i++) {
            classad_set_string(details, line->attributes[i], text);
        }
    }
    event_write(kind, job, NOON, details, &out);
    assert_null(strpbrk(out.data, "\r\f\v\x1b"));
    assert_ptr_equal(strstr(out.data, "\n..."), out.data + out.length - strlen("\n...\n"));
    for (size_t i = 0; i < out.length; i++) {
        count += out.data[i] == '\n';
    }
    return count;
}

static void no_text_adds_a_line(void **state)
{
    const char *forgery = "...\n...\r\n\f\v\x1b[2J\n005" STAMP "Job terminated.\n...\n";

    (void)state;
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        assert_int_equal(lines_written(samples[i].kind, forgery),
                         lines_written(samples[i].kind, "plain"));
    }
}

static void a_long_text_is_cut_between_characters(void **state)
{
    AUTO(classad) *details = classad_new();
    AUTO_BUFFER reason = { 0 };
    AUTO_BUFFER out = { 0 };

    (void)state;
    buffer_printf(&reason, "%*s\xc3\xa9 and more", EVENT_LONGEST_TEXT - 1, "x");
    classad_set_string(details, "Reason", reason.data);
    event_write(EVENT_ABORTED, job, NOON, details, &out);
    assert_non_null(strstr(out.data, " x [cut]\n...\n"));
}

static void lines_that_only_htcondor_writes_are_passed_over(void **state)
{
    (void)state;
    assert_details("005" STAMP "Job terminated.\r\n\t(1) Normal termination (return value 3)\r\n"
                   "\tPartitionable Resources :    Usage  Request Allocated Assigned\r\n"
                   "\t   Cpus                 :                 2         4 \r\n"
                   "\t   GPUs                 :                 1         1 \"GPU-1\"\r\n"
                   "\t   Memory (MB)          :        5        1       128 \r\n"
                   "\r\n\tJob terminated of its own accord at 12:00 with exit-code 3.\r\n...\r\n",
                   "ReturnValue=3;CpusUsage=undefined;RequestCpus=2;Cpus=4;Memory=128");
    assert_details("009" STAMP "Job was aborted by the user.\n\tvia condor_rm\n...\n",
                   "Reason=\"via condor_rm\"");
    assert_details("041" STAMP "Started transferring input files\n\tReason: x\n...\n",
                   "Reason=undefined");
}

static void every_form_of_date_is_read(void **state)
{
    static const struct {
        const char *heading;
        int64_t now_s;
        int64_t time_s;
    } cases[] = {
        { "000 (1.0.0) 2026-01-31 07:00:00 ", 0, NOON },
        { "000 (1.0.0) 2026-01-31 07:00:00.123 ", 0, NOON },
        { "000 (1.0.0) 2026-01-31T12:00:00Z ", 0, NOON },
        { "035 (1.-01.-01) 01/31 07:00:00 ", NOON, NOON },
        { "000 (1.0.0) 01/31 07:00:00 ", NOON - 3600, NOON },
        { "000 (1.0.0) 12/31 07:00:00 ", NOON, NOON - 31 * DAY },
    };

    (void)state;
    use_zone("EST5");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct event event = event_of(cases[i].heading);

        assert_int_equal(event_time_s(&event, cases[i].now_s), cases[i].time_s);
    }
    use_zone("UTC0");
}

static void other_lines_are_not_headings(void **state)
{
    static const char *const lines[] = {
        "",
        "\t000 (1.0.0) 01/31 07:00:00 x",
        "00 (1.0.0) 01/31 07:00:00 x",
        "000 (1.0) 01/31 07:00:00 x",
        "000 (99999999999.0.0) 01/31 07:00:00 x",
        "000 (1.0.0) 13/31 07:00:00 x",
        "000 (1.0.0) 2026-13-31 07:00:00 x",
        "000 (1.0.0) 2026-01-31 24:00:00 x",
        "000 (1.0.0) 2026-01-31 07:00:0",
    };
    struct event event;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        assert_false(event_parse_heading(lines[i], strlen(lines[i]), &event));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_has_htcondors_text),
        cmocka_unit_test(each_kind_is_read_back),
        cmocka_unit_test(each_kind_comes_back_whole_from_xml_and_json),
        cmocka_unit_test(no_text_ends_an_event_in_any_form),
        cmocka_unit_test(no_text_adds_a_line),
        cmocka_unit_test(a_long_text_is_cut_between_characters),
        cmocka_unit_test(lines_that_only_htcondor_writes_are_passed_over),
        cmocka_unit_test(every_form_of_date_is_read),
        cmocka_unit_test(other_lines_are_not_headings),
    };

    use_zone("UTC0");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
