#include "daemons/schedd/watchers.h"

#include <limits.h>
#include <string.h>

#include "daemons/schedd/submit.h"
#include "lib/classad/evaluate.h"

struct watchers {
    struct map by_log;
};

struct watcher {
    struct watchers *all;
    struct channel *channel;
    char *key;
};

/* No account's name has a slash, and the path starts with one. The caller frees it. */
static char *key_of(struct log_name log)
{
    return xasprintf("%s%s", log.account, log.path);
}

static void on_appended(struct log_name log, void *context)
{
    const struct watchers *watchers = context;
    AUTO_FREE char *key = map_count(&watchers->by_log) > 0 ? key_of(log) : NULL;
    const struct watcher *watcher = key ? map_get(&watchers->by_log, key) : NULL;

    if (watcher != NULL) {
        channel_say(watcher->channel, "log-grown");
    }
}

struct watchers *watchers_new(struct journal *journal)
{
    struct watchers *watchers = NEW(struct watchers);

    journal_observe(journal, on_appended, watchers);
    return watchers;
}

void watcher_free(struct watcher *watcher)
{
    if (watcher != NULL) {
        map_remove(&watcher->all->by_log, watcher->key);
        free(watcher->key);
        free(watcher);
    }
}

static void on_written(void *context, struct job_id job, const char *failure)
{
    (void)job;
    (void)failure;
    reply_finish(context, NULL);
}

int handle_watch_log(struct request *request, struct error *error)
{
    struct schedd *schedd = request->context;
    struct visitor *visitor = visitor_of(request->channel);
    const struct log_name log = { request->peer->account.name,
                                  classad_string(request->header, "Path", "") };

    if (*log.path != '/' || strlen(log.path) >= PATH_MAX) {
        return error_set(error, "a log is watched by its full path");
    }
    if (site_check_job_owner(&schedd->daemon.site, &request->peer->account, error) < 0) {
        return error_prefix(error, "%s can have no jobs", request->peer->user);
    }
    watcher_free(TAKE(visitor->watcher));

    char *key = key_of(log);
    const struct watcher *earlier = map_get(&schedd->watchers->by_log, key);

    if (earlier != NULL) {
        struct visitor *replaced = visitor_of(earlier->channel);

        submission_abort(TAKE(replaced->submission));
        watcher_free(TAKE(replaced->watcher));
    }
    visitor->watcher = NEW(struct watcher);
    *visitor->watcher = (struct watcher){ schedd->watchers, request->channel, key };
    map_put(&schedd->watchers->by_log, key, visitor->watcher);
    journal_then(schedd->journal, log, UNTIL_WRITTEN,
                 (struct sequel){ .run = on_written, .context = request_defer(request) });
    return 0;
}
