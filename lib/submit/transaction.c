#include "lib/submit/transaction.h"

#include <errno.h>

#include "lib/classad/evaluate.h"

enum {
    /* The schedd takes a slice in one go, and small jobs would fill a frame by the thousand. */
    SLICE_JOBS = 500,
    MOST_UNANSWERED = 4,
};

struct classad *transaction_begin(struct transaction *transaction, struct config *config,
                                  const struct destination *schedd, struct error *error)
{
    AUTO(classad) *header = message_header("submit-begin");
    AUTO_MESSAGE reply = { 0 };

    transaction->client = client_open(config, schedd, error);
    if (transaction->client == NULL ||
        client_call(transaction->client, header, NULL, &reply, error) < 0) {
        return NULL;
    }
    transaction->cluster = job_id_of(reply.header).cluster;
    if (transaction->spools && spooling_begin(&transaction->spooling, transaction->client,
                                              transaction->cluster, error) < 0) {
        return NULL;
    }
    return classad_ref(reply.header);
}

static int await_answers(struct transaction *transaction, int left, struct error *error)
{
    for (; transaction->unanswered > left; transaction->unanswered--) {
        AUTO_MESSAGE reply = { 0 };

        if (client_receive(transaction->client, &reply, error) < 0) {
            return -1;
        }

        const char *warning = classad_string(reply.header, "Warning", NULL);

        if (warning != NULL) {
            free(transaction->warning);
            transaction->warning = xstrdup(warning);
        }
    }
    return 0;
}

static int send_with(struct transaction *transaction, struct classad *header, int left,
                     struct error *error)
{
    if (client_send(transaction->client, header, &transaction->slice, error) < 0) {
        return -1;
    }
    transaction->unanswered++;
    transaction->slice_jobs = 0;
    buffer_truncate(&transaction->slice, 0);
    return await_answers(transaction, left, error);
}

static int send_slice(struct transaction *transaction, struct error *error)
{
    AUTO(classad) *header = message_header("submit-jobs");

    return send_with(transaction, header, MOST_UNANSWERED - 1, error);
}

/* Succeeds if the commit, whose reply has not come, took place. A schedd that was silent may be
 * waiting for the jobs' log, and is told not to. */
static int confirm(struct transaction *transaction, struct classad *header, struct error *error)
{
    const struct error loss = *error;
    const bool is_hurried = loss.number == ETIMEDOUT;
    AUTO_MESSAGE reply = { 0 };

    classad_set_string(header, "Command", "submit-confirm");
    classad_set_boolean(header, "IsHurried", is_hurried);
    if (client_call_anew(transaction->client, header, &reply, error) < 0) {
        if (!is_hurried && error->number == ETIMEDOUT) {
            return confirm(transaction, header, error);
        }
        transaction->outcome = TRANSACTION_IN_DOUBT;
        return error_prefix(error,
                            "cluster %d may have been queued; see condor_q before you "
                            "submit again",
                            transaction->cluster);
    }
    if (!classad_boolean(reply.header, "IsQueued", false)) {
        transaction->outcome = TRANSACTION_CUT;
        *error = loss;
        return -1;
    }
    if (is_hurried) {
        free(transaction->warning);
        transaction->warning = xstrdup("the jobs are queued, but their log may not say so yet: "
                                       "its file system or the schedd is very slow");
    }
    return 0;
}

static int add_ad(struct transaction *transaction, const struct classad *job, bool is_first,
                  struct error *error)
{
    const bool is_full =
        transaction->slice.length >= FRAME_SLICE_BYTES || transaction->slice_jobs >= SLICE_JOBS;

    if (is_full && send_slice(transaction, error) < 0) {
        return -1;
    }
    if (is_first) {
        classad_encode(classad_parent(job), CLASSAD_WHOLE, &transaction->slice);
    }
    classad_encode(job, CLASSAD_OWN, &transaction->slice);
    transaction->slice_jobs++;
    return 0;
}

int transaction_add(struct transaction *transaction, const struct classad *job, bool is_first,
                    struct error *error)
{
    if (!transaction->spools) {
        return add_ad(transaction, job, is_first, error);
    }

    AUTO(classad) *spooled = spooling_add(&transaction->spooling, job, error);

    return spooled ? add_ad(transaction, spooled, is_first, error) : -1;
}

int transaction_commit(struct transaction *transaction, struct error *error)
{
    /* The jobs go first, so that no file is sent for a job that the schedd refuses. */
    if (transaction->spools &&
        (send_slice(transaction, error) < 0 || await_answers(transaction, 0, error) < 0 ||
         spooling_send(&transaction->spooling, transaction->client, error) < 0)) {
        return -1;
    }

    AUTO(classad) *header = message_header("submit-jobs");

    classad_set_boolean(header, "Commit", true);
    client_put_key(transaction->client, header);
    if (send_with(transaction, header, 0, error) == 0) {
        return 0;
    }
    return client_is_lost(transaction->client) ? confirm(transaction, header, error) : -1;
}

bool transaction_was_cut(const struct transaction *transaction)
{
    return transaction->outcome == TRANSACTION_CUT ||
           (transaction->outcome == TRANSACTION_OPEN && transaction->cluster > 0 &&
            client_is_lost(transaction->client));
}

void transaction_release(struct transaction *transaction)
{
    client_free(TAKE(transaction->client));
    spooling_release(&transaction->spooling);
    buffer_release(&transaction->slice);
    free(TAKE(transaction->warning));
}
