/* job_view.c - a job as queries show it. */
#include "daemons/schedd/job_query.h"
#include "daemons/schedd/origin.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/match/reason.h"

struct job_view job_view_new(const struct query *query, const struct classad *header)
{
    struct job_view view = { .ad = classad_new(),
                             .next_proc = -1,
                             .shows_global_id = query->projection.count == 0 };

    view.is_as_submitted = classad_boolean(header, "AsSubmitted", false);
    classad_set_integer(view.ad, "ServerTime", clock_wall_s());
    view.shows_all = query->projection.count == 0 || view.is_as_submitted;
    sieve_add_expr(&view.sieve, query->constraint);
    ARRAY_FOREACH(name, &query->projection) {
        sieve_add_name(&view.sieve, *name);
        view.shows_global_id |= text_equal_nocase(*name, "GlobalJobId");
    }
    return view;
}

void job_view_release(struct job_view *view)
{
    classad_unref(TAKE(view->ad));
    classad_unref(TAKE(view->verdict));
    sieve_release(&view->sieve);
}

const struct classad *job_view_of(struct job_view *view, struct classad *job)
{
    classad_set_parent(view->ad, job);
    return view->ad;
}

bool job_view_reads_reasons(const struct job_view *view)
{
    static const char *const names[] = { "LastRejMatchReason", "WaitReason", "WaitReasonDetail",
                                         "ReservedSlot", "ReservedStartBy" };
    bool reads_any = view->shows_all;

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        reads_any |= sieve_passes(&view->sieve, names[i]);
    }
    return reads_any;
}

void job_view_set_refusal(struct job_view *view, const char *refusal)
{
    if (refusal != NULL) {
        classad_set_string(view->ad, "LastRejMatchReason", refusal);
    } else if (view->shows_refusal) {
        classad_inherit(view->ad, "LastRejMatchReason");
    }
    view->shows_refusal = refusal != NULL;
}

/* `from` may be NULL. */
static void show(struct job_view *view, const struct classad *from, const char *name)
{
    const struct expr *expr = from ? classad_lookup(from, name) : NULL;

    if (expr != NULL) {
        classad_set(view->ad, name, expr);
    } else {
        classad_inherit(view->ad, name);
    }
}

void job_view_set_verdict(struct job_view *view, const struct job *job, struct classad *own_verdict)
{
    const struct classad *reservation = job->autocluster ? job_reservation(job) : NULL;
    struct classad *verdict =
        job->autocluster && !reservation ? job->autocluster->verdict ?: own_verdict : NULL;

    if (verdict == view->verdict && reservation == NULL && !view->shows_reservation) {
        return;
    }
    classad_unref(view->verdict);
    view->verdict = verdict ? classad_ref(verdict) : NULL;
    view->shows_reservation = reservation != NULL;
    show(view, verdict, "WaitReason");
    show(view, verdict, "WaitReasonDetail");
    show(view, reservation, "ReservedSlot");
    show(view, reservation, "ReservedStartBy");
    if (reservation != NULL) {
        classad_set_string(view->ad, "WaitReason", wait_reason_name(WAIT_RESERVATION));
    }
}

void job_view_set_next_proc(struct job_view *view, int32_t proc)
{
    if (proc != view->next_proc && proc >= 0) {
        classad_set_integer(view->ad, "JobMaterializeNextProcId", proc);
    } else if (proc != view->next_proc) {
        classad_inherit(view->ad, "JobMaterializeNextProcId");
    }
    view->next_proc = proc;
}

void job_view_add(struct job_view *view, struct query *query)
{
    if (view->is_as_submitted) {
        AUTO(classad) *restored = origin_restore(classad_parent(view->ad));

        query_add(query, restored);
        return;
    }
    if (!view->shows_global_id) {
        query_add(query, view->ad);
        return;
    }

    AUTO(expr) *value = expr_from_value(classad_evaluate(view->ad, "GlobalJobId", NULL));

    classad_set(view->ad, "GlobalJobId", value);
    query_add(query, view->ad);
    classad_inherit(view->ad, "GlobalJobId");
}
