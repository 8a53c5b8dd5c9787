#include "daemons/router/liaison.h"

#include <sys/queue.h>
#include <sys/socket.h>

#include "lib/base/clock.h"
#include "lib/daemon/daemon.h"
#include "lib/daemon/postbox.h"

struct question {
    struct master_order order;
    liaison_fn *answered;
    void *context;
    TAILQ_ENTRY(question) line;
};

/* One order is under way at a time, so that the master always has room for its answer. */
struct liaison {
    struct postbox *postbox;
    TAILQ_HEAD(, question) questions;
};

static void send_first(struct liaison *liaison)
{
    struct question *question = TAILQ_FIRST(&liaison->questions);

    if (question != NULL) {
        question->order.serial = clock_steady_ms();
        postbox_send(liaison->postbox, &question->order, sizeof(question->order), -1);
    }
}

static void on_answer(void *context)
{
    struct liaison *liaison = context;
    struct master_answer answer;
    const ssize_t count = recv(FD_ORDERS, &answer, sizeof(answer), 0);
    struct question *question = TAILQ_FIRST(&liaison->questions);

    if (count == 0) {
        daemon_exit();
    }
    if (count != sizeof(answer) || question == NULL || answer.serial != question->order.serial) {
        return; /* it was meant for a router that has died */
    }
    TAILQ_REMOVE(&liaison->questions, question, line);
    send_first(liaison);
    question->answered(&answer, question->context);
    free(question);
}

struct liaison *liaison_new(void)
{
    struct liaison *liaison = NEW(struct liaison);

    liaison->postbox = postbox_new(FD_ORDERS);
    TAILQ_INIT(&liaison->questions);
    watch_enable(watch_new(FD_ORDERS, WATCH_READ, on_answer, liaison), true);
    return liaison;
}

void liaison_ask(struct liaison *liaison, struct master_order order, liaison_fn *answered,
                 void *context)
{
    struct question *question = NEW(struct question);

    *question = (struct question){ .order = order, .answered = answered, .context = context };
    TAILQ_INSERT_TAIL(&liaison->questions, question, line);
    if (TAILQ_FIRST(&liaison->questions) == question) {
        send_first(liaison);
    }
}
