#include "daemons/dagman/schedd_link.h"

#include "daemons/dagman/out.h"

struct schedd_link {
    struct config *config;
    struct client *client; /* NULL while it is closed */
    struct watch *watch;
    loop_fn *news;
    void *context;
    size_t unanswered;
    bool was_refused;
};

static int hang_up(struct schedd_link *link)
{
    link->was_refused = !client_is_lost(link->client);
    link->unanswered = 0;
    watch_free(TAKE(link->watch));
    client_free(TAKE(link->client));
    return -1;
}

static void on_readable(void *context)
{
    struct schedd_link *link = context;
    struct error error;

    if (client_drop_notices(link->client, &error) < 0) {
        out_warn(error.message);
        hang_up(link);
    }
    link->news(link->context);
}

struct schedd_link *schedd_link_new(struct config *config, loop_fn *news, void *context)
{
    struct schedd_link *link = NEW(struct schedd_link);

    *link = (struct schedd_link){ .config = config, .news = news, .context = context };
    return link;
}

bool schedd_link_is_open(const struct schedd_link *link)
{
    return link->client != NULL;
}

bool schedd_link_was_refused(const struct schedd_link *link)
{
    return link->client == NULL && link->was_refused;
}

int schedd_link_open(struct schedd_link *link, struct error *error)
{
    if (link->client != NULL) {
        return 0;
    }
    link->was_refused = false;
    link->client = client_open(
        link->config, &(struct destination){ .service = SERVICE_SCHEDD, .never_repeats = true },
        error);
    if (link->client == NULL) {
        return -1;
    }
    link->watch = watch_new(client_fd(link->client), WATCH_READ, on_readable, link);
    watch_enable(link->watch, true);
    return 0;
}

static int need_open(const struct schedd_link *link, struct error *error)
{
    return link->client ? 0 : error_set(error, "the connection to the schedd is lost");
}

int schedd_link_send(struct schedd_link *link, struct classad *header, const struct buffer *body,
                     struct error *error)
{
    if (need_open(link, error) < 0) {
        return -1;
    }
    link->unanswered++;
    return client_send(link->client, header, body, error) < 0 ? hang_up(link) : 0;
}

/* A notice that came meanwhile has been passed over, so every call counts as news. */
struct classad *schedd_link_call(struct schedd_link *link, struct classad *header,
                                 const struct buffer *body, struct error *error)
{
    AUTO_MESSAGE reply = { 0 };

    link->news(link->context);
    if (schedd_link_send(link, header, body, error) < 0) {
        return NULL;
    }
    for (; link->unanswered > 0; link->unanswered--) {
        message_release(&reply);
        if (client_receive(link->client, &reply, error) < 0) {
            hang_up(link);
            return NULL;
        }
    }
    return TAKE(reply.header);
}

static int ask(struct schedd_link *link, struct classad *header, const struct buffer *body,
               struct error *error)
{
    AUTO(classad) *answer = schedd_link_call(link, header, body, error);

    return answer ? 0 : -1;
}

int schedd_link_watch(struct schedd_link *link, const char *log_path, struct error *error)
{
    AUTO(classad) *header = message_header("watch-log");

    classad_set_string(header, "Path", log_path);
    return ask(link, header, NULL, error);
}

void ads_release(struct ads *ads)
{
    ARRAY_FOREACH(ad, ads) {
        classad_unref(*ad);
    }
    ARRAY_RELEASE(ads);
}

static int keep_ad(struct classad *ad, void *context, struct error *error)
{
    (void)error;
    ARRAY_PUSH((struct ads *)context, classad_ref(ad));
    return 0;
}

int schedd_link_find(struct schedd_link *link, const struct job_search *search, struct ads *found,
                     struct error *error)
{
    AUTO(classad) *header = message_header(search->is_in_history ? "query-history" : "query-jobs");

    link->news(link->context);
    if (need_open(link, error) < 0) {
        return -1;
    }
    classad_set_string(header, "Jobs", search->jobs);
    if (search->projection != NULL) {
        classad_set_string(header, "Projection", search->projection);
    }
    if (search->summary != NULL) {
        classad_set_string(header, "Summary", search->summary);
    }
    if (client_query(link->client, header, keep_ad, found, NULL, error) == 0) {
        return 0;
    }
    /* A history that cannot be searched must not hold the DAG up. */
    if (search->is_in_history && !client_is_lost(link->client)) {
        out_warn(error->message);
        return 0;
    }
    return hang_up(link);
}

int schedd_link_find_cluster(struct schedd_link *link, int32_t cluster, const char *projection,
                             struct ads *found, struct error *error)
{
    AUTO_FREE char *jobs = xasprintf("%d", cluster);
    struct job_search search = { jobs, .projection = projection };

    if (schedd_link_find(link, &search, found, error) < 0) {
        return -1;
    }
    search.is_in_history = true;
    return schedd_link_find(link, &search, found, error);
}

int schedd_link_edit(struct schedd_link *link, struct job_id job, const struct classad *changes,
                     struct error *error)
{
    AUTO(classad) *header = message_header("edit-jobs");
    AUTO_FREE char *jobs = xasprintf("%d.%d", job.cluster, job.proc);
    AUTO_BUFFER body = { 0 };

    classad_set_string(header, "Jobs", jobs);
    classad_encode(changes, CLASSAD_WHOLE, &body);
    return ask(link, header, &body, error);
}

int schedd_link_remove(struct schedd_link *link, const char *jobs, const char *reason,
                       struct error *error)
{
    AUTO(classad) *header = message_header("remove-jobs");

    classad_set_string(header, "Jobs", jobs);
    classad_set_string(header, "Reason", reason);
    return ask(link, header, NULL, error);
}
