#include "lib/submit/transaction.h"

#include "lib/classad/evaluate.h"

enum {
    MOST_UNANSWERED = 4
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
    if (transaction->spools && spooling_begin(&transaction->spooling, transaction->client,
                                              job_id_of(reply.header).cluster, error) < 0) {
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

static int send_slice(struct transaction *transaction, bool commits, struct error *error)
{
    AUTO(classad) *header = message_header("submit-jobs");

    if (commits) {
        classad_set_boolean(header, "Commit", true);
    }
    if (client_send(transaction->client, header, &transaction->slice, error) < 0) {
        return -1;
    }
    transaction->unanswered++;
    buffer_truncate(&transaction->slice, 0);
    return await_answers(transaction, commits ? 0 : MOST_UNANSWERED - 1, error);
}

static int add_ad(struct transaction *transaction, const struct classad *job, bool is_first,
                  struct error *error)
{
    if (transaction->slice.length >= FRAME_SLICE_BYTES &&
        send_slice(transaction, false, error) < 0) {
        return -1;
    }
    if (is_first) {
        classad_encode(classad_parent(job), CLASSAD_WHOLE, &transaction->slice);
    }
    classad_encode(job, CLASSAD_OWN, &transaction->slice);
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
        (send_slice(transaction, false, error) < 0 || await_answers(transaction, 0, error) < 0 ||
         spooling_send(&transaction->spooling, transaction->client, error) < 0)) {
        return -1;
    }
    return send_slice(transaction, true, error);
}

void transaction_release(struct transaction *transaction)
{
    client_free(TAKE(transaction->client));
    spooling_release(&transaction->spooling);
    buffer_release(&transaction->slice);
    free(TAKE(transaction->warning));
}
