#include "daemons/schedd/stock.h"

#include "lib/classad/codec.h"

enum {
    SLICE_BYTES = 32 * 1024
};

struct stock {
    struct store *store;
    loop_fn *ready; /* NULL once it has been freed, during a read */
    void *context;
    struct job_id next;
    int32_t total;

    struct dormant_slice added; /* and not yet stored */
    struct dormant_slice slice; /* the store's, while it is being read */
    bool is_being_read;
    size_t start; /* of the next job in the slice */
    size_t end;   /* of that job, once it has been peeked at */
};

struct stock *stock_new(struct store *store, struct job_id next, int32_t total, loop_fn *ready,
                        void *context)
{
    struct stock *stock = NEW(struct stock);

    *stock = (struct stock){
        .store = store, .ready = ready, .context = context, .next = next, .total = total
    };
    return stock;
}

void stock_free(struct stock *stock)
{
    stock->ready = NULL;
    if (!stock->is_being_read) {
        buffer_release(&stock->added.text);
        buffer_release(&stock->slice.text);
        free(stock);
    }
}

void stock_seal(struct stock *stock)
{
    struct dormant_slice *added = &stock->added;

    if (added->text.length > 0) {
        store_put_dormant(stock->store, stock->next.cluster, added);
    }
    /* The first jobs can then be queued in the submit's own commit. */
    if (added->first_proc == 0) {
        stock->slice = *added;
    } else {
        buffer_release(&added->text);
    }
    *added = (struct dormant_slice){ .first_proc = stock->total };
}

void stock_add(struct stock *stock, const struct classad *ad)
{
    classad_encode(ad, CLASSAD_OWN, &stock->added.text);
    stock->total++;
    if (stock->added.text.length >= SLICE_BYTES) {
        stock_seal(stock);
    }
}

int32_t stock_next_proc(const struct stock *stock)
{
    return stock->next.proc;
}

int32_t stock_total(const struct stock *stock)
{
    return stock->total;
}

struct classad *stock_peek(struct stock *stock, struct error *error)
{
    const char *text = buffer_text(&stock->slice.text);
    const char *cursor = text + stock->start;
    struct classad *ad = classad_decode(&cursor, text + stock->slice.text.length, error);

    if (ad == NULL) {
        error_prefix(error, "the stored job %d.%d is damaged", stock->next.cluster,
                     stock->next.proc);
    } else {
        stock->end = cursor - text;
    }
    return ad;
}

static void on_read(void *context, struct job_id job, const char *failure)
{
    struct stock *stock = context;
    struct error later; /* the next peek meets it again */

    (void)job;
    (void)failure;
    stock->is_being_read = false;
    if (stock->ready == NULL) {
        stock_free(stock);
        return;
    }
    (void)buffer_reserve(&stock->slice.text, 1); /* even a slice that is lost has been read */
    stock->start = stock->end = 0;
    for (int32_t proc = stock->slice.first_proc; proc < stock->next.proc; proc++) {
        classad_unref(stock_peek(stock, &later));
        stock->start = stock->end;
    }
    stock->ready(stock->context);
}

bool stock_is_ready(struct stock *stock)
{
    if (stock->next.proc < stock->total && !stock->is_being_read &&
        stock->slice.text.data == NULL) {
        stock->is_being_read = true;
        store_read_dormant(stock->store, stock->next, &stock->slice,
                           (struct sequel){ .run = on_read, .context = stock });
    }
    return stock->next.proc < stock->total && !stock->is_being_read;
}

void stock_advance(struct stock *stock)
{
    stock->next.proc++;
    stock->start = stock->end;
    if (stock->start == stock->slice.text.length) {
        store_drop_dormant(stock->store, stock->next);
        buffer_release(&stock->slice.text);
        (void)stock_is_ready(stock);
    }
}
