/* Selections and autoclusters over a random queue, against looking at every job. */
#include "tests/unit/testing.h"

#include "daemons/schedd/autocluster.h"
#include "daemons/schedd/selection.h"
#include "lib/classad/evaluate.h"

enum {
    CLUSTERS = 30,
    PROCS = 12,
    ROUNDS = 300
};

/* Both last as long as the process, as the schedd's do. */
static struct queue queue;
static struct autoclusters autoclusters;

static void add_cluster(struct dice *dice, int32_t id)
{
    const char *user = id % 2 ? "ana" : "ben";
    struct cluster *cluster = queue_add_cluster(&queue, id, queue_owner(&queue, user, user));

    cluster->ad = classad_new();
    classad_set_string(cluster->ad, "User", user);
    classad_set_integer(cluster->ad, "JobStatus", JOB_IDLE);
    classad_set_formula(cluster->ad, "RequestMemory", "100 * (Size ?: 1)");
    for (int32_t proc = 0; proc < PROCS; proc++) {
        AUTO(classad) *ad = classad_new();

        classad_set_integer(ad,
                            (const char *[]){ "Size", "JobPrio", "Colour", "Note" }[roll(dice, 4)],
                            roll(dice, 3));
        if (roll(dice, 2) == 0) {
            classad_set_formula(ad, "RequestMemory", "Note ?: 50");
        }
        (void)queue_add_job(&queue, cluster, proc, ad);
    }
    queue_commit_cluster(&queue, cluster);
    ARRAY_FOREACH(job, &cluster->jobs) {
        autoclusters_add(&autoclusters, *job);
    }
}

static struct job_id random_id(struct dice *dice)
{
    return (struct job_id){ roll(dice, CLUSTERS + 2), roll(dice, PROCS + 2) - 1 };
}

static void check_selection(struct dice *dice)
{
    AUTO(classad) *header = classad_new();
    AUTO_BUFFER words = { 0 };
    struct selection selection;

    for (int count = roll(dice, 6); count > 0; count--) {
        const struct job_id id = random_id(dice);

        if (id.proc == WHOLE_CLUSTER) {
            buffer_printf(&words, "%d ", id.cluster);
        } else {
            buffer_printf(&words, "%d.%d ", id.cluster, id.proc);
        }
    }
    buffer_add_text(&words, roll(dice, 4) == 0 ? "ana" : "");
    classad_set_string(header, "Jobs", buffer_text(&words));
    selection_read(&selection, header);
    for (int32_t at = 0; at < (CLUSTERS + 1) * PROCS; at++) {
        const struct job *job = queue_find_job(&queue, (struct job_id){ at / PROCS, at % PROCS });

        if (job != NULL &&
            selection_names(&selection, job_id(job), job->cluster->owner->account, "")) {
            assert_ptr_equal(selection_next(&selection, &queue), job);
        }
    }
    assert_null(selection_next(&selection, &queue));
    selection_release(&selection);
}

static bool reads_note(const struct job *job)
{
    return classad_lookup(job->ad, "RequestMemory") !=
           classad_lookup(job->cluster->ad, "RequestMemory");
}

static void check_autoclusters(void)
{
    struct selection all = { 0 };
    int64_t count = 0;

    for (const struct job *job; (job = selection_next(&all, &queue)) != NULL; count++) {
        const struct autocluster *own = job->autocluster;

        assert_ptr_equal(own->owner, job->cluster->owner);
        assert_int_equal(classad_integer(own->ad, "RequestMemory", -1),
                         classad_integer(job->ad, "RequestMemory", -2));
        assert_int_equal(classad_integer(own->ad, "Colour", -1),
                         classad_integer(job->ad, "Colour", -1));
        assert_true(classad_lookup(own->ad, "Note") == NULL || reads_note(job));
        assert_false(job_runs_before(job, autocluster_leader(own->owner->autoclusters.items[0])));
    }
    assert_int_equal(count, tally_total(&queue.tally));
}

static void walks_and_groups_stay_true_as_jobs_leave(void **state)
{
    struct dice dice = dice_new(11);

    (void)state;
    autoclusters_init(&autoclusters);
    assert_true(autoclusters_learn(&autoclusters, "Colour"));
    assert_false(autoclusters_learn(&autoclusters, "colour"));
    for (int32_t id = 1; id <= CLUSTERS; id++) {
        add_cluster(&dice, id);
    }
    /* For each user: three sizes, three colours, and neither; or the same with notes for sizes. */
    assert_int_equal(map_count(&autoclusters.by_id), 2 * 14);
    for (int round = 0; round < ROUNDS; round++) {
        check_selection(&dice);
        check_autoclusters();
        for (int tries = 0; tries < 6; tries++) {
            struct job *job = queue_find_job(&queue, random_id(&dice));

            if (job != NULL) {
                autoclusters_remove(&autoclusters, job);
                queue_remove_job(&queue, job);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(
        walks_and_groups_stay_true_as_jobs_leave) };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
