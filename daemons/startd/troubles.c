#include "daemons/startd/troubles.h"

#include <sys/param.h>

#include "lib/daemon/log.h"

enum {
    FIRST_PAUSE_MS = 2000,
    LONGEST_PAUSE_MS = 300 * 1000
};

struct trouble {
    struct error cause;
    int64_t pause_ms;
    int64_t until_ms;
};

void troubles_note(struct troubles *troubles, const char *account, const char *cause,
                   int64_t now_ms)
{
    struct trouble *trouble = map_get(&troubles->by_account, account);

    if (trouble == NULL) {
        trouble = NEW(struct trouble);
        map_put(&troubles->by_account, account, trouble);
    }
    /* Claims that began together fail together, and count as one. */
    if (now_ms >= trouble->until_ms) {
        trouble->pause_ms = MAX(FIRST_PAUSE_MS, MIN(2 * trouble->pause_ms, LONGEST_PAUSE_MS));
        trouble->until_ms = now_ms + trouble->pause_ms;
        error_set(&trouble->cause, "this host failed to start the last job of %s: %s", account,
                  cause);
        log_warning("%s; it takes none for %d seconds", trouble->cause.message,
                    (int)(trouble->pause_ms / 1000));
    }
}

void troubles_clear(struct troubles *troubles, const char *account)
{
    free(map_remove(&troubles->by_account, account));
}

int troubles_check(const struct troubles *troubles, const char *account, int64_t now_ms,
                   struct error *error)
{
    const struct trouble *trouble = map_get(&troubles->by_account, account);

    return trouble != NULL && now_ms < trouble->until_ms
               ? error_set(error, "%s", trouble->cause.message)
               : 0;
}
