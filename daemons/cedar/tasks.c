#include "daemons/cedar/tasks.h"

static task_fn *const tasks[TASK_COUNT] = {
    [TASK_QUERY_ADS] = serve_ads,
    [TASK_QUERY_ACCOUNTS] = serve_accounts,
    [TASK_QUERY_JOBS] = serve_jobs,
    [TASK_QUERY_HISTORY] = serve_history,
    [TASK_ACT] = serve_action,
    [TASK_RESCHEDULE] = serve_reschedule,
    [TASK_MANAGE_QUEUE] = serve_queue_calls,
    [TASK_SPOOL] = serve_spooling,
    [TASK_RETRIEVE] = serve_retrieval,
};

int serve(struct session *session, struct error *error)
{
    struct error unimportant;

    session->out.is_sealed = true;
    if (tasks[session->command->task](session, error) < 0) {
        (void)session_flush(session, &unimportant);
        return -1;
    }
    return session_flush(session, error);
}
