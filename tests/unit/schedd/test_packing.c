/* Packed jobs and sieves over random ads, against the ads as they were. */
#include "tests/unit/testing.h"

#include "daemons/schedd/packing.h"
#include "daemons/schedd/selection.h"
#include "daemons/schedd/sieve.h"
#include "lib/classad/evaluate.h"

enum {
    CLUSTERS = 20,
    PROCS = 6,
    QUERIES = 200,
};

static const char *const names[] = { "A", "a", "AB", "B", "C", "D", "E", "F", "G", "odd name" };

/* It lasts as long as the process, as the schedd's does. */
static struct queue queue;
static struct classad *originals[CLUSTERS + 1][PROCS];

static struct expr *random_expr(struct dice *dice)
{
    static const char *const forms[] = {
        "1",          "2",           "\"x=\\n\"",   "-3",
        "a",          "ab ?: 4",     "MY.B + C",    "d is undefined",
        "[x = E].x",  "{F, 5}[0]",   "G ?: ProcId", "TARGET.A ?: 6",
        "'odd name'", "eval(\"C\")",
    };
    /* The last two open a sieve, after which it has nothing to get wrong. */
    const int choices = (int)COUNT_OF(forms) - (roll(dice, 20) == 0 ? 0 : 2);
    struct error error;

    return expr_parse(forms[roll(dice, choices)], SYNTAX_NEW, &error);
}

static struct classad *random_ad(struct dice *dice)
{
    struct classad *ad = classad_new();

    for (int count = roll(dice, 5); count > 0; count--) {
        const char *name = names[roll(dice, COUNT_OF(names))];
        AUTO(expr) *expr = random_expr(dice);

        if (roll(dice, 6) == 0) {
            classad_hide(ad, name);
        } else {
            classad_set(ad, name, expr);
        }
    }
    return ad;
}

static struct cluster *add_cluster(int32_t id, struct classad *ad)
{
    struct cluster *cluster = queue_add_cluster(&queue, id, queue_owner(&queue, "ana", "ana"));

    cluster->ad = ad;
    queue_commit_cluster(&queue, cluster);
    return cluster;
}

static void assert_same_value(const struct expr *expr, const struct classad *a,
                              const struct classad *b)
{
    AUTO(expr) *first = expr_from_value(expr_evaluate(expr, a, NULL));
    AUTO(expr) *second = expr_from_value(expr_evaluate(expr, b, NULL));

    assert_true(expr_equal(first, second));
}

static void check_query(struct dice *dice)
{
    AUTO(expr) *question = random_expr(dice);
    struct selection all = { 0 };
    struct sieve sieve = { 0 };

    sieve_add_expr(&sieve, question);
    for (struct job *job; (job = selection_next(&all, &queue)) != NULL;) {
        const struct classad *original = originals[job->cluster->id][job->proc];
        AUTO(classad) *sifted = sieve_job(&sieve, job);

        assert_null(job->ad);
        assert_same_value(question, sifted, original);
        if (roll(dice, 10) == 0) {
            AUTO(classad) *changes = classad_difference(original, job_unpack(job)->ad);

            assert_int_equal(classad_own_count(changes), 0);
            assert_ptr_equal(classad_parent(job->ad), job->cluster->ad);
        }
    }
    queue_pack_jobs(&queue);
    sieve_release(&sieve);
}

static void a_packed_job_answers_as_its_ad_did(void **state)
{
    struct dice dice = dice_new(5);

    (void)state;
    for (int32_t id = 1; id <= CLUSTERS; id++) {
        struct cluster *cluster = add_cluster(id, random_ad(&dice));

        for (int32_t proc = 0; proc < PROCS; proc++) {
            originals[id][proc] = random_ad(&dice);
            (void)queue_add_job(&queue, cluster, proc, originals[id][proc]);
        }
    }
    queue_pack_jobs(&queue);
    for (int i = 0; i < QUERIES; i++) {
        check_query(&dice);
    }
}

static void a_job_with_a_long_attribute_goes_on_sharing_it(void **state)
{
    AUTO_FREE char *long_text = xasprintf("%1000s", "");
    AUTO(classad) *ad = classad_new();

    (void)state;
    classad_set_string(ad, "Environment", long_text);

    const struct job *job = queue_add_job(&queue, add_cluster(CLUSTERS + 1, classad_new()), 0, ad);

    queue_pack_jobs(&queue);
    assert_ptr_equal(job->ad, ad);
}

static void a_sieve_passes_only_what_is_read_and_hides_no_cut(void **state)
{
    struct sieve sieve = { 0 };
    struct error error;

    (void)state;
    sieve_add_name(&sieve, "ab");

    AUTO(classad) *ad = sieve_decode(&sieve, "A=1\nAB=2\nABC=3\n\n", &error);

    assert_int_equal(classad_own_count(ad), 1);
    assert_int_equal(classad_integer(ad, "AB", 0), 2);
    assert_null(sieve_decode(&sieve, "AB=2\nABC=3\n", &error));
    sieve_release(&sieve);
}

static void a_constraint_narrows_a_selection_only_where_it_must_hold(void **state)
{
    static const struct {
        const char *constraint;
        struct job_id id; /* zeros for no narrowing */
    } cases[] = {
        { "ClusterId == 7", { 7, WHOLE_CLUSTER } },
        { "(procid =?= 0) && (Size > 1 && clusterid==7)", { 7, 0 } },
        { "ClusterId == 7 && ProcId == 1 + 1", { 7, WHOLE_CLUSTER } },
        { "ClusterId == 7 || Size > 1", { 0, 0 } },
        { "ClusterId == 7 ? false : true", { 0, 0 } },
        { "ClusterId == 7 == false", { 0, 0 } },
        { "ClusterId == 7.0", { 0, 0 } },
        { "ClusterId == 4294967303", { 0, 0 } },
        { "ClusterIds == 7", { 0, 0 } },
        { "!(ClusterId == 7)", { 0, 0 } },
        { "ProcId == 1", { 0, 0 } },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct selection selection = { 0 };
        struct error error;
        AUTO(expr) *constraint = expr_parse(cases[i].constraint, SYNTAX_OLD, &error);

        selection_narrow(&selection, constraint);
        assert_int_equal(selection.ids.count, cases[i].id.cluster > 0);
        assert_int_equal(selection_place_of(&selection, cases[i].id),
                         cases[i].id.cluster > 0 ? 0 : -1);
        selection_release(&selection);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_packed_job_answers_as_its_ad_did),
        cmocka_unit_test(a_job_with_a_long_attribute_goes_on_sharing_it),
        cmocka_unit_test(a_sieve_passes_only_what_is_read_and_hides_no_cut),
        cmocka_unit_test(a_constraint_narrows_a_selection_only_where_it_must_hold),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
