#include "daemons/schedd/receipts.h"

#include <errno.h>
#include <string.h>

#include "lib/base/clock.h"
#include "lib/classad/evaluate.h"

enum {
    KEY_LIMIT_BYTES = 64,
    RECEIPT_LIMIT = 20000, /* of one user */
    LIFE_MS = 10 * 60 * 1000,
    /* A repeat that finds no receipt is taken for new only if it is far too young to have lost one.
     */
    OLDEST_REPEAT_MS = LIFE_MS / 2,
    SWEEP_MS = 60 * 1000,
    /* A row's removal waits to share a commit, so that it delays nobody's own. */
    DROP_DELAY_MS = 1000,
};

struct receipt {
    struct receipts *receipts;
    struct map *folder;
    char *holder;
    char *key;
    int64_t serial;
    struct classad *progress;
    int64_t expires_ms;
    bool is_open;
};

struct receipts {
    struct store *store;
    struct map folders; /* by holder, each a map by key */
    struct map dropped; /* the names of rows that are yet to be removed */
    struct timer *sweep;
    struct timer *drop;
};

/* The account is what counts: UID_DOMAIN may change with a restart. */
static const char *holder_of(const struct peer *peer)
{
    return peer->account.exists ? peer->account.name : peer->user;
}

static char *row_name(const struct receipt *receipt)
{
    return xasprintf("%s\n%s", receipt->holder, receipt->key);
}

static struct map *folder_of(struct receipts *receipts, const char *holder)
{
    if (map_get(&receipts->folders, holder) == NULL) {
        map_put(&receipts->folders, holder, NEW(struct map));
    }
    return map_get(&receipts->folders, holder);
}

static struct receipt *add(struct receipts *receipts, const char *holder, const char *key)
{
    struct receipt *receipt = NEW(struct receipt);

    *receipt = (struct receipt){
        .receipts = receipts,
        .folder = folder_of(receipts, holder),
        .holder = xstrdup(holder),
        .key = xstrdup(key),
        .expires_ms = clock_steady_ms() + LIFE_MS,
    };
    map_put(receipt->folder, key, receipt);
    timer_within(receipts->sweep, SWEEP_MS);
    return receipt;
}

static void forget(struct receipt *receipt)
{
    AUTO_FREE char *name = row_name(receipt);

    map_put(&receipt->receipts->dropped, name, receipt->receipts);
    timer_within(receipt->receipts->drop, DROP_DELAY_MS);
    map_remove(receipt->folder, receipt->key);
    classad_unref(receipt->progress);
    free(receipt->holder);
    free(receipt->key);
    free(receipt);
}

static void drop_rows(void *context)
{
    struct receipts *receipts = context;

    MAP_FOREACH(entry, &receipts->dropped) {
        store_drop_receipt(receipts->store, map_key(entry));
    }
    map_release(&receipts->dropped);
}

static void sweep(void *context)
{
    struct receipts *receipts = context;
    const int64_t now_ms = clock_steady_ms();

    MAP_FOREACH(folder, &receipts->folders) {
        MAP_FOREACH(entry, (struct map *)map_value(folder)) {
            struct receipt *receipt = map_value(entry);

            if (receipt->is_open || receipt->expires_ms > now_ms) {
                timer_within(receipts->sweep, SWEEP_MS);
            } else {
                forget(receipt);
            }
        }
    }
}

struct receipts *receipts_new(struct store *store)
{
    struct receipts *receipts = NEW(struct receipts);

    receipts->store = store;
    receipts->sweep = timer_new(sweep, receipts);
    receipts->drop = timer_new(drop_rows, receipts);
    return receipts;
}

void receipts_restore(struct receipts *receipts, struct classad *ad)
{
    struct receipt *receipt =
        add(receipts, classad_string(ad, "Holder", ""), classad_string(ad, "Key", ""));

    receipt->serial = classad_integer(ad, "Serial", 0);
    receipt->progress = classad_ref(ad);
}

static int check_new(const struct map *folder, const struct request *request, const char *key,
                     struct error *error)
{
    if (strlen(key) > KEY_LIMIT_BYTES) {
        return error_set(error, "a request's Key can have at most %d bytes", KEY_LIMIT_BYTES);
    }
    if (classad_integer(request->header, "AgeMs", 0) > OLDEST_REPEAT_MS) {
        return error_set(error,
                         "the request was first sent over %d minutes ago, and the schedd "
                         "cannot tell whether it was carried out",
                         OLDEST_REPEAT_MS / (60 * 1000));
    }
    if (map_count(folder) >= RECEIPT_LIMIT) {
        error_format(error, EAGAIN, "%d commands of %s have not yet taken their answers",
                     RECEIPT_LIMIT, request->peer->user);
        return -1;
    }
    return 0;
}

int receipt_open(struct receipts *receipts, const struct request *request, struct receipt **receipt,
                 struct error *error)
{
    const char *key = classad_string(request->header, "Key", NULL);
    const int64_t serial = classad_integer(request->header, "Serial", 0);
    const struct map *folder = folder_of(receipts, holder_of(request->peer));
    struct receipt *found = key ? map_get(folder, key) : NULL;

    if (key == NULL) {
        *receipt = NULL;
        return 0;
    }
    if (found == NULL && check_new(folder, request, key, error) < 0) {
        return -1;
    }
    if (found != NULL && found->is_open) {
        error_format(error, EAGAIN, "the request is still being carried out");
        return -1;
    }
    if (found != NULL && serial < found->serial) {
        return error_set(error, "a later request of this command has overtaken this one");
    }
    *receipt = found ?: add(receipts, holder_of(request->peer), key);
    if ((*receipt)->serial != serial) {
        classad_unref(TAKE((*receipt)->progress));
    }
    (*receipt)->serial = serial;
    (*receipt)->is_open = true;
    return 0;
}

const struct classad *receipt_progress(const struct receipt *receipt)
{
    return receipt ? receipt->progress : NULL;
}

void receipt_note(struct receipt *receipt, const struct classad *progress)
{
    if (receipt == NULL) {
        return;
    }

    AUTO_FREE char *name = row_name(receipt);

    classad_unref(receipt->progress);
    receipt->progress = classad_copy(progress);
    classad_set_string(receipt->progress, "Holder", receipt->holder);
    classad_set_string(receipt->progress, "Key", receipt->key);
    classad_set_integer(receipt->progress, "Serial", receipt->serial);
    map_remove(&receipt->receipts->dropped, name);
    store_put_receipt(receipt->receipts->store, name, receipt->progress);
}

void receipt_close(struct receipt *receipt)
{
    if (receipt != NULL) {
        receipt->is_open = false;
        receipt->expires_ms = clock_steady_ms() + LIFE_MS;
    }
}

void receipt_discard(struct receipts *receipts, const struct request *request)
{
    struct receipt *receipt = map_get(folder_of(receipts, holder_of(request->peer)),
                                      classad_string(request->header, "Key", ""));

    if (receipt != NULL && !receipt->is_open) {
        forget(receipt);
    }
}
