/* Any bytes as a print-format file are refused, or give a table that can show an ad. */

#include "lib/report/print_format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void show_a_job(struct report *report, FILE *out)
{
    AUTO(classad) *job = classad_new();

    classad_set_integer(job, "ClusterId", 7);
    classad_set_integer(job, "JobStatus", 2);
    classad_set_real(job, "QDate", 1e18);
    classad_set_string(job, "Owner", "a\n\x1b\xc3\xb1");
    classad_set_formula(job, "List", "{ 1, \"a\", \"a\" }");
    report_start(report, out);
    for (int i = 0; i < 2; i++) {
        if (report_admits(report, job)) {
            report_add(report, job);
        }
    }
    report_flush(report);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_REPORT report = { 0 };
    struct error error;

    if (size <= PRINT_FORMAT_LIMIT_BYTES &&
        print_format_parse("fuzz", (const char *)data, size, &report, &error) == 0) {
        FILE *out = fopen("/dev/null", "we");

        ASSERT(out != NULL);
        show_a_job(&report, out);
        (void)fclose(out);
    }
    return 0;
}
