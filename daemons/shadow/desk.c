#include "daemons/shadow/desk.h"

bool desk_is_current(const struct desk *desk, const struct request *request)
{
    return desk->job != NULL && run_id_equal(run_id_of(desk->job), run_id_of(request->header));
}

void desk_run(struct desk *desk, loop_fn *work, loop_fn *done, void *context)
{
    if (desk->worker == NULL) {
        desk->worker = worker_new();
    }
    worker_run(desk->worker, work, done, context);
}

static void do_nothing(void *context)
{
    (void)context;
}

void desk_discard(struct desk *desk, loop_fn *release, void *object)
{
    desk_run(desk, release, do_nothing, object);
}

void desk_answer(const struct desk *desk, int64_t epoch, struct classad *header,
                 const struct buffer *body)
{
    if (epoch == desk->epoch && desk->starter != NULL) {
        run_id_put(run_id_of(desk->job), header);
        channel_send(desk->starter, header, body);
    }
}

void desk_put_failure(struct classad *header, const struct error *failure)
{
    classad_set_string(header, "Failure", failure->message);
    classad_set_integer(header, "Errno", failure->number);
}
