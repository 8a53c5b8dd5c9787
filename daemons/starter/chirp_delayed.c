#include "daemons/starter/chirp_delayed.h"

#include <errno.h>
#include <string.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/job/chirp.h"

/* Each sending costs the schedd a commit. */
enum {
    SHORTEST_GAP_MS = 10 * 1000
};

struct delayed {
    struct tether *tether;
    struct classad *attributes; /* NULL while there are none */
    bool has_changed;
    int64_t quiet_until_ms;
    struct timer *timer;
};

void delayed_repeat(struct delayed *delayed)
{
    if (delayed->attributes == NULL) {
        return;
    }

    AUTO(classad) *header = message_header("chirp-delayed");
    AUTO_BUFFER body = { 0 };

    classad_encode(delayed->attributes, CLASSAD_OWN, &body);
    tether_send(delayed->tether, header, &body);
    delayed->has_changed = false;
    delayed->quiet_until_ms = clock_steady_ms() + SHORTEST_GAP_MS;
}

void delayed_flush(struct delayed *delayed)
{
    if (delayed->has_changed) {
        delayed_repeat(delayed);
    }
}

static void on_due(void *context)
{
    delayed_flush(context);
}

/* Returns an errno. */
static int set(struct delayed *delayed, const char *name, const char *text)
{
    struct config *config = delayed->tether->site->config;
    struct error error;
    AUTO(expr) *expr = expr_parse(text, SYNTAX_OLD, &error);

    if (!chirp_may_be_delayed(name, config_text(config, "CHIRP_DELAYED_UPDATE_PREFIX"))) {
        return EACCES;
    }
    if (expr == NULL) {
        return EINVAL;
    }
    if (delayed->attributes == NULL) {
        delayed->attributes = classad_new();
    }
    if (strlen(name) + strlen(text) > CHIRP_DELAYED_LIMIT_BYTES ||
        (classad_lookup(delayed->attributes, name) == NULL &&
         (int64_t)classad_own_count(delayed->attributes) >=
             config_integer(config, "CHIRP_DELAYED_UPDATE_MAX_ATTRS"))) {
        return EFBIG;
    }
    classad_set(delayed->attributes, name, expr);
    delayed->has_changed = true;
    timer_within(delayed->timer, delayed->quiet_until_ms - clock_steady_ms());
    return 0;
}

void delayed_serve(struct delayed *delayed, const struct classad *job, const struct strings *words,
                   struct buffer *answer)
{
    const bool is_get = text_after(words->items[0], "get") != NULL;

    if (words->count != (is_get ? 2 : 3)) {
        chirp_add_status(answer, EINVAL);
    } else if (is_get) {
        const char *name = words->items[1];
        const struct expr *own =
            delayed->attributes ? classad_lookup(delayed->attributes, name) : NULL;

        chirp_add_expr(answer, own ? own : classad_lookup(job, name));
    } else {
        chirp_add_status(answer, set(delayed, words->items[1], words->items[2]));
    }
}

void delayed_forget(struct delayed *delayed)
{
    classad_unref(TAKE(delayed->attributes));
    delayed->has_changed = false;
    delayed->quiet_until_ms = 0;
    timer_cancel(delayed->timer);
}

struct delayed *delayed_new(struct tether *tether)
{
    struct delayed *delayed = NEW(struct delayed);

    delayed->tether = tether;
    delayed->timer = timer_new(on_due, delayed);
    return delayed;
}
