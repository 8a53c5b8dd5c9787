/* run_agenda.c - whose turn it is: priorities, throttles and waits. */
#include <sys/param.h>

#include "daemons/dagman/run_internal.h"

static bool is_earlier(const void *a, const void *b)
{
    const struct ticket *first = a;
    const struct ticket *second = b;

    return first->priority != second->priority ? first->priority > second->priority
                                               : first->order < second->order;
}

static const struct heap_order by_turn = { is_earlier, offsetof(struct ticket, place) };

static void enter(struct heap *queue, struct ticket *ticket)
{
    ticket->queue = queue;
    heap_add(queue, &by_turn, ticket);
}

static struct ticket *leave(struct ticket *ticket)
{
    if (ticket->queue != NULL) {
        heap_remove(TAKE(ticket->queue), &by_turn, ticket);
    }
    return ticket;
}

static struct ticket *first_of(const struct heap *queue)
{
    return queue->count > 0 ? queue->items[0] : NULL;
}

void agenda_add(struct run *run, uint32_t node, enum arrival arrival)
{
    const struct dag_node *plan = &run->dag->nodes.items[node];
    struct progress *progress = &run->nodes[node];
    const bool is_special = plan->kind == DAG_FINAL || plan->kind == DAG_SERVICE;

    run->arrivals++;
    progress->ticket = (struct ticket){
        .order = arrival == ARRIVE_FIRST ? -run->arrivals : run->arrivals,
        .priority = is_special ? INT32_MAX : plan->priority,
        .node = node,
    };
    enter(progress->state == NODE_PRE    ? &run->scripts[DAG_PRE]
          : progress->state == NODE_POST ? &run->scripts[DAG_POST]
          : is_special                   ? &run->unthrottled
                                         : &run->ready,
          &progress->ticket);
}

void agenda_add_at(struct run *run, uint32_t node, int64_t due_ms)
{
    run->nodes[node].ticket = (struct ticket){ .order = due_ms, .node = node };
    enter(&run->resting, &run->nodes[node].ticket);
}

void agenda_remove(struct run *run, uint32_t node)
{
    (void)leave(&run->nodes[node].ticket);
}

void agenda_add_hold_script(struct run *run, uint32_t node, int64_t due_ms)
{
    struct ticket *ticket = NEW(struct ticket);

    *ticket = (struct ticket){ .order = due_ms, .node = node };
    enter(&run->scripts[DAG_HOLD], ticket);
}

void agenda_drop_hold_scripts(struct run *run)
{
    ARRAY_FOREACH(ticket, &run->scripts[DAG_HOLD]) {
        free(*ticket);
    }
    ARRAY_RELEASE(&run->scripts[DAG_HOLD]);
}

void agenda_make_room(struct run *run, const struct dag_category *category)
{
    struct ticket *ticket = first_of(&run->categories[category->index].parked);

    if (ticket != NULL) {
        enter(&run->ready, leave(ticket));
    }
}

static bool has_room(const struct run *run, enum dag_throttle throttle, int64_t count)
{
    return run->rules.most[throttle] == 0 || count < run->rules.most[throttle];
}

static bool is_paused(const struct run *run)
{
    return run->is_halted && run->phase == PHASE_MAIN;
}

static bool is_untried(const struct progress *progress)
{
    return progress->attempt == NULL;
}

static bool next_script(struct run *run, enum dag_script_kind kind, int64_t now_ms,
                        struct action *action)
{
    static const enum dag_throttle throttles[] = { THROTTLE_PRE, THROTTLE_POST, THROTTLE_HOLD };
    struct ticket *ticket = first_of(&run->scripts[kind]);

    if (ticket == NULL || !has_room(run, throttles[kind], run->scripts_running[kind]) ||
        (kind == DAG_PRE && is_paused(run)) || (kind == DAG_HOLD && ticket->order > now_ms)) {
        return false;
    }
    *action = (struct action){ ACTION_SCRIPT, leave(ticket)->node, .script = kind };
    run->scripts_running[kind]++;
    if (kind == DAG_HOLD) {
        free(ticket);
    } else {
        action->is_first = is_untried(&run->nodes[action->node]);
        run_attempt(run, action->node)->is_script_running = true;
    }
    return true;
}

/* The time from which pacing allows a submit. */
static int64_t paced_ms(const struct run *run)
{
    const int64_t most = run->rules.most_per_interval;

    return MAX(run->next_submit_ms,
               most > 0 && run->interval_count >= most ? run->interval_end_ms : INT64_MIN);
}

static void count_submit(struct run *run, int64_t now_ms)
{
    if (now_ms >= run->interval_end_ms) {
        run->interval_end_ms = now_ms + run->rules.interval_ms;
        run->interval_count = 0;
    }
    run->interval_count++;
    run->next_submit_ms = now_ms + run->rules.submit_delay_ms;
}

/* The first ready node that the throttles let through, or NULL. */
static struct ticket *first_admitted(struct run *run, int64_t now_ms)
{
    const int64_t idle = run->job_counts[JOB_STATE_IDLE] + run->job_counts[JOB_STATE_HELD];
    struct ticket *ticket = NULL;

    if (!has_room(run, THROTTLE_IDLE, idle) ||
        !has_room(run, THROTTLE_JOBS, run->counts[NODE_SUBMITTED]) || now_ms < paced_ms(run)) {
        return NULL;
    }
    while ((ticket = first_of(&run->ready)) != NULL) {
        const struct dag_category *category = run->dag->nodes.items[ticket->node].category;

        if (category == NULL || category->most_nodes == 0 ||
            run->categories[category->index].submitted < category->most_nodes) {
            break;
        }
        enter(&run->categories[category->index].parked, leave(ticket));
    }
    return ticket;
}

static bool next_submit(struct run *run, int64_t now_ms, struct action *action)
{
    const struct ticket *ticket =
        is_paused(run) ? NULL : first_of(&run->unthrottled) ?: first_admitted(run, now_ms);

    if (ticket == NULL) {
        return false;
    }

    const uint32_t node = ticket->node;

    *action = (struct action){ ACTION_SUBMIT, node, .is_first = is_untried(&run->nodes[node]) };
    (void)run_attempt(run, node);
    run_set_state(run, node, NODE_SUBMITTED);
    if (!run->dag->nodes.items[node].is_noop) {
        count_submit(run, now_ms);
    }
    return true;
}

bool run_next(struct run *run, int64_t now_ms, struct action *action)
{
    if (run->removals.count > 0) {
        *action =
            (struct action){ ACTION_REMOVE, .removal = run->removals.items[--run->removals.count] };
        return true;
    }
    if (run->phase == PHASE_OVER) {
        return false;
    }
    for (struct ticket *rested; (rested = first_of(&run->resting)) && rested->order <= now_ms;) {
        agenda_add(run, leave(rested)->node, ARRIVE_FIRST);
    }
    return next_script(run, DAG_POST, now_ms, action) ||
           next_script(run, DAG_HOLD, now_ms, action) ||
           next_script(run, DAG_PRE, now_ms, action) || next_submit(run, now_ms, action);
}

int64_t run_due_ms(const struct run *run, int64_t now_ms)
{
    const struct ticket *resting = first_of(&run->resting);
    const struct ticket *hold = first_of(&run->scripts[DAG_HOLD]);
    int64_t due_ms = resting ? resting->order : INT64_MAX;

    if (hold != NULL && hold->order > now_ms) {
        due_ms = MIN(due_ms, hold->order);
    }
    if (run->ready.count > 0 && paced_ms(run) > now_ms) {
        due_ms = MIN(due_ms, paced_ms(run));
    }
    return due_ms;
}
