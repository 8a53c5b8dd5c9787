/* Which names a shadow accepts as a job's outputs, and where it puts them. */
#include "lib/base/text.h"
#include "lib/transfer/plan.h"
#include "tests/unit/testing.h"

static void outputs_are_placed_as_the_job_says(void **state)
{
    static const struct {
        const char *list; /* NULL for none */
        const char *remaps;
        const char *name;
        const char *place; /* the anchor, a bar, and the rest; or NULL for a refusal */
    } cases[] = {
        { NULL, "", "new", "/iwd|new" },
        { NULL, "", "deep/new", NULL },
        { NULL, "", "job.log", NULL },
        { NULL, "", "program", NULL },
        { NULL, "", ".job.ad", NULL },
        { NULL, "", ".condor_creds", NULL },
        { NULL, "a = /b", "a", "/b|" },
        { NULL, "a = b/", "a", "/iwd/b/|a" },
        { NULL, "a\\=b = c\\;d", "a=b", "/iwd/c;d|" },
        { NULL, "a = s3://bucket/b?k=v", "a", "s3://bucket/b?k=v|" },
        { "", "", "new", NULL },
        { "a, far/b", "", "b", "/iwd/b|" },
        { "a, far/b", "", "ab", NULL },
        { "a, far/b", "", ".bashrc", NULL },
        { "a, far/b", "c = d", "c", NULL },
        { "a, far/b", "", "a/x/y", "/iwd/a|x/y" },
        { "a, far/b", "far/b = c", "b", "/iwd/c|" },
        { "a", "a = b; a/x = c", "a/x/y", "/iwd/c|y" },
        { "a/", "", "x/y", "/iwd|x/y" },
        { "a/", "a = b", "a/x", "/iwd/b|x" },
        { "../../a", "", "a", "/iwd/a|" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(classad) *job = classad_new();
        AUTO_PLACE place = { 0 };
        struct error error;

        classad_set_string(job, "Iwd", "/iwd");
        classad_set_string(job, "Cmd", "/bin/program");
        classad_set_string(job, "UserLog", "/iwd/job.log");
        classad_set_string(job, "TransferOutputRemaps", cases[i].remaps);
        if (cases[i].list != NULL) {
            classad_set_string(job, "TransferOutput", cases[i].list);
        }

        AUTO(transfer_plan) *plan = plan_new(job, &error);

        assert_non_null(plan);

        AUTO_FREE char *found = plan_place_output(plan, cases[i].name, false, &place)
                                    ? xasprintf("%s|%s", place.anchor, place.rest)
                                    : xstrdup("refused");

        if (!text_equal(found, cases[i].place ? cases[i].place : "refused")) {
            fail_msg("case %zu, %s: %s", i, cases[i].name, found);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(outputs_are_placed_as_the_job_says) };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
