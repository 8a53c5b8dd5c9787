#include "daemons/schedd/journal.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "lib/base/array.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/log.h"
#include "lib/daemon/scribe.h"

enum {
    APPEND_BYTES = 1024 * 1024,
    SYNC_DELAY_MS = 1000,
    /* Events tell the time in seconds, so after this long no new one can be taken for an old one.
     */
    FORGET_DELAY_MS = 3000,
    RETRY_DELAY_MS = 2000,
    /* No job waits for the site's log or for mail, so past this many entries a failure is final. */
    BACKLOG_LIMIT = 100000,
};

struct waiter {
    struct sequel sequel;
    enum patience patience;
};

struct waiters {
    ARRAY_FIELDS(struct waiter);
};

struct entry {
    struct log *log;
    int64_t number;
    char *text;
    bool is_durable;
    bool may_be_written; /* by an agent that died before it could say so */
    struct waiters waiters;
    TAILQ_ENTRY(entry) queue;
};

struct numbers {
    ARRAY_FIELDS(int64_t);
};

/* A comparison after a crash reads one file, from the stored offset. So a log is rotated only when
 * none of its written events is stored, and gets no more until its new offset is. */
enum rotation {
    ROTATION_NONE,
    ROTATION_DUE,
    ROTATION_UNDER_WAY,
};

struct log {
    struct agent *agent;
    int64_t id;
    char *key; /* the id, as text */
    char *path;
    struct timer *sender; /* lets the events of one commit leave together */
    struct timer *timer;  /* syncs, retries, and at last forgets the log */
    bool is_failing;
    enum rotation rotation;

    TAILQ_HEAD(entries, entry) unwritten;
    size_t unwritten_count;
    size_t sent_count; /* of those, that the agent is writing */
    int64_t end;       /* of the last event written */

    struct numbers unsynced;
    size_t syncing_count; /* of those, that the agent is syncing */
    int64_t syncing_end;
};

struct agent {
    struct journal *journal;
    char *account;
    struct child *child;    /* NULL until it is needed */
    struct channel *scribe; /* in its place, for the site */
    struct map logs;        /* by path */
};

struct journal {
    struct store *store;
    struct spawner *spawner;
    struct map agents; /* by account */
    struct map logs;   /* by key */
    int64_t last_id;   /* of a log or an entry */
    size_t unwritten_count;
    int64_t rotation_size;
    int64_t rotations_kept;
    journal_observer_fn *observer;
    void *observer_context;
};

static command_fn handle_appended;
static command_fn handle_synced;
static command_fn handle_rotated;
static void on_agent_ended(const struct error *why, bool is_failure, void *context);

static const struct command agent_commands[] = {
    { .name = "appended", .access = ACCESS_PARTNER, .handle = handle_appended },
    { .name = "synced", .access = ACCESS_PARTNER, .handle = handle_synced },
    { .name = "rotated", .access = ACCESS_PARTNER, .handle = handle_rotated },
    { 0 },
};

static bool is_sites(const struct agent *agent)
{
    return text_equal(agent->account, JOURNAL_SITE);
}

static bool is_mail(const struct log *log)
{
    return text_equal(log->path, JOURNAL_MAIL);
}

static void on_scribe_lost(struct channel *channel, const struct error *why, void *context)
{
    (void)channel;
    (void)context;
    log_fatal(why);
}

/* Both ends are in this process. */
static struct channel *open_scribe(struct agent *agent)
{
    struct channel_owner theirs = { .closed = on_scribe_lost };
    int ends[2];

    ASSERT(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) == 0);
    scribe_equip(&theirs);
    (void)channel_new_pair(ends[1], &theirs);
    return channel_new_pair(ends[0], &(struct channel_owner){ .commands = agent_commands,
                                                              .context = agent,
                                                              .closed = on_scribe_lost });
}

/* NULL between an agent's hanging up and its end. */
static struct channel *agent_channel(struct agent *agent)
{
    if (is_sites(agent)) {
        return agent->scribe = agent->scribe ?: open_scribe(agent);
    }
    if (agent->child == NULL) {
        const struct child_owner owner = { agent_commands, agent, on_agent_ended };

        agent->child = child_start(agent->journal->spawner, ROLE_AGENT, agent->account, &owner);
    }
    return child_channel(agent->child);
}

static void send_to_agent(struct log *log, const char *command, int64_t compare_from,
                          const struct buffer *text)
{
    struct channel *channel = agent_channel(log->agent);
    AUTO(classad) *header = message_header(command);

    classad_set_string(header, "Path", log->path);
    if (compare_from >= 0) {
        classad_set_integer(header, "CompareFrom", compare_from);
    }
    if (is_sites(log->agent)) {
        classad_set_boolean(header, "Public", true);
        classad_set_integer(header, "Kept", log->agent->journal->rotations_kept);
    }
    if (channel != NULL) {
        channel_send(channel, header, text);
    }
}

/* How much more a log takes before it is rotated. */
static int64_t room_in(const struct log *log)
{
    const struct journal *journal = log->agent->journal;

    return is_sites(log->agent) && journal->rotation_size > 0 && journal->rotations_kept > 0
               ? journal->rotation_size - log->end
               : INT64_MAX;
}

static void send_events(void *context)
{
    struct log *log = context;
    const struct entry *first = TAILQ_FIRST(&log->unwritten);
    const int64_t room = is_mail(log) ? 0 : MIN(room_in(log), APPEND_BYTES);
    AUTO_BUFFER text = { 0 };

    if (log->sent_count > 0 || log->rotation != ROTATION_NONE) {
        return;
    }
    for (const struct entry *entry = first;
         entry != NULL && entry->is_durable && entry->may_be_written == first->may_be_written &&
         (entry == first || (int64_t)text.length < room);
         entry = TAILQ_NEXT(entry, queue)) {
        buffer_add_text(&text, entry->text);
        log->sent_count++;
    }
    if (log->sent_count > 0) {
        send_to_agent(log, is_mail(log) ? "mail" : "append", first->may_be_written ? log->end : -1,
                      &text);
    }
}

static void store_log(const struct log *log, int64_t offset)
{
    AUTO(classad) *ad = classad_new();

    classad_set_string(ad, "Owner", log->agent->account);
    classad_set_string(ad, "Path", log->path);
    store_put_log(log->agent->journal->store, log->id, offset, ad);
}

static void forget(struct log *log)
{
    struct agent *agent = log->agent;

    store_drop_log(agent->journal->store, log->id);
    map_remove(&agent->journal->logs, log->key);
    map_remove(&agent->logs, log->path);
    timer_free(log->sender);
    timer_free(log->timer);
    ARRAY_RELEASE(&log->unsynced);
    free(log->path);
    free(log->key);
    free(log);
    if (map_count(&agent->logs) == 0) {
        child_dismiss(TAKE(agent->child));
    }
}

static void on_timer(void *context)
{
    struct log *log = context;

    if (log->rotation == ROTATION_UNDER_WAY) {
        return;
    }
    if (TAILQ_EMPTY(&log->unwritten) && log->unsynced.count == 0) {
        forget(log);
        return;
    }
    if (log->unsynced.count > 0 && log->syncing_count == 0) {
        log->syncing_count = log->unsynced.count;
        log->syncing_end = log->end;
        send_to_agent(log, "sync", -1, NULL);
    }
    send_events(log);
}

/* Runs the sequels that have no more patience than that. */
static void wake_waiters(struct entry *entry, enum patience most, const char *failure)
{
    struct waiters waiters = entry->waiters;

    entry->waiters = (struct waiters){ 0 };
    ARRAY_FOREACH(waiter, &waiters) {
        if (waiter->patience == UNTIL_TRIED || most == UNTIL_WRITTEN) {
            waiter->sequel.run(waiter->sequel.context, waiter->sequel.job, failure);
        } else {
            ARRAY_PUSH(&entry->waiters, *waiter);
        }
    }
    ARRAY_RELEASE(&waiters);
}

static void retire_sent(struct log *log, const char *failure)
{
    for (; log->sent_count > 0; log->sent_count--) {
        AUTO_FREE struct entry *entry = TAILQ_FIRST(&log->unwritten);

        TAILQ_REMOVE(&log->unwritten, entry, queue);
        log->unwritten_count--;
        log->agent->journal->unwritten_count--;
        if (is_mail(log)) {
            store_drop_events(log->agent->journal->store, entry->number);
        } else {
            ARRAY_PUSH(&log->unsynced, entry->number);
        }
        wake_waiters(entry, UNTIL_WRITTEN, failure);
        free(entry->text);
    }
    if (failure == NULL && room_in(log) <= 0) {
        log->rotation = ROTATION_DUE;
    }
    timer_within(log->timer, log->rotation == ROTATION_DUE ? 0 : SYNC_DELAY_MS);
    send_events(log);
}

static void try_again_later(struct log *log, const char *failure)
{
    struct entry *entry = NULL;

    TAILQ_FOREACH(entry, &log->unwritten, queue) {
        if (log->sent_count > 0) {
            log->sent_count--;
            entry->may_be_written = true;
        }
        if (failure != NULL && entry->is_durable) {
            wake_waiters(entry, UNTIL_TRIED, failure);
        }
    }
    timer_after(log->timer, failure ? RETRY_DELAY_MS : 0);
}

static bool may_pass(int64_t number)
{
    return number == ENOSPC || number == EDQUOT || number == EIO || number == ESTALE ||
           number == EMFILE || number == ENFILE || number == ENOMEM || number == EAGAIN;
}

/* An agent is believed only about its own user's logs. */
static struct log *log_in(const struct request *request)
{
    const struct agent *agent = request->context;

    return map_get(&agent->logs, classad_string(request->header, "Path", ""));
}

static int handle_appended(struct request *request, struct error *error)
{
    struct log *log = log_in(request);
    const char *failure = classad_string(request->header, "Failure", NULL);

    if (log == NULL || log->sent_count == 0) {
        return error_set(error, "an agent answered what it was not asked");
    }

    const struct journal *journal = log->agent->journal;
    const bool is_users = !is_sites(log->agent) && !is_mail(log);

    if (failure != NULL && !log->is_failing) {
        log_warning("events of %s: %s", is_sites(log->agent) ? "EVENT_LOG" : log->agent->account,
                    failure);
    }
    log->is_failing = failure != NULL;
    if (failure != NULL && may_pass(classad_integer(request->header, "Errno", 0)) &&
        (is_users || log->unwritten_count < BACKLOG_LIMIT)) {
        try_again_later(log, failure);
        return 0;
    }
    log->end = classad_integer(request->header, "End", log->end);
    retire_sent(log, failure);
    if (failure == NULL && is_users && journal->observer != NULL) {
        journal->observer((struct log_name){ log->agent->account, log->path },
                          journal->observer_context);
    }
    return 0;
}

static void on_ready_to_rotate(void *context, struct job_id job, const char *failure)
{
    (void)job;
    (void)failure;
    send_to_agent(context, "rotate", -1, NULL);
}

static void on_rotation_stored(void *context, struct job_id job, const char *failure)
{
    struct log *log = context;

    (void)job;
    (void)failure;
    log->rotation = ROTATION_NONE;
    timer_within(log->timer, FORGET_DELAY_MS);
    send_events(log);
}

static int handle_rotated(struct request *request, struct error *error)
{
    struct log *log = log_in(request);
    const char *failure = classad_string(request->header, "Failure", NULL);

    if (log == NULL || log->rotation != ROTATION_UNDER_WAY) {
        return error_set(error, "an agent answered what it was not asked");
    }
    if (failure != NULL) {
        log_warning("EVENT_LOG grows past its limit: %s", failure);
    }
    log->end = 0;
    store_log(log, 0);
    store_then(log->agent->journal->store,
               (struct sequel){ .run = on_rotation_stored, .context = log });
    return 0;
}

static int handle_synced(struct request *request, struct error *error)
{
    struct log *log = log_in(request);

    if (log == NULL || log->syncing_count == 0) {
        return error_set(error, "an agent answered what it was not asked");
    }

    struct numbers *unsynced = &log->unsynced;
    const size_t count = log->syncing_count;

    log->syncing_count = 0;
    if (may_pass(classad_integer(request->header, "Errno", 0))) {
        timer_within(log->timer, RETRY_DELAY_MS);
        return 0;
    }
    for (size_t i = 0; i < count; i++) {
        store_drop_events(log->agent->journal->store, unsynced->items[i]);
    }
    store_log(log, log->syncing_end);
    unsynced->count -= count;
    memmove(unsynced->items, unsynced->items + count, unsynced->count * sizeof(int64_t));
    if (log->rotation != ROTATION_DUE) {
        timer_within(log->timer, unsynced->count > 0 ? SYNC_DELAY_MS : FORGET_DELAY_MS);
    } else if (unsynced->count > 0) {
        timer_within(log->timer, 0);
    } else {
        log->rotation = ROTATION_UNDER_WAY;
        store_then(log->agent->journal->store,
                   (struct sequel){ .run = on_ready_to_rotate, .context = log });
    }
    return 0;
}

static void on_agent_ended(const struct error *why, bool is_failure, void *context)
{
    struct agent *agent = context;

    agent->child = NULL;
    MAP_FOREACH(item, &agent->logs) {
        struct log *log = map_value(item);

        if (is_failure && !log->is_failing) {
            log_warning("the agent that writes %s is gone: %s", log->path, why->message);
        }
        log->syncing_count = 0;
        try_again_later(log, log->is_failing ? why->message : NULL);
        log->is_failing = true;
    }
}

struct journal *journal_new(struct store *store, struct spawner *spawner)
{
    struct journal *journal = NEW(struct journal);

    journal->store = store;
    journal->spawner = spawner;
    return journal;
}

void journal_set_rotation(struct journal *journal, int64_t size, int64_t kept)
{
    journal->rotation_size = size;
    journal->rotations_kept = kept;
}

void journal_observe(struct journal *journal, journal_observer_fn *appended, void *context)
{
    journal->observer = appended;
    journal->observer_context = context;
}

static struct log *find_log(const struct journal *journal, struct log_name name)
{
    const struct agent *agent = name.path ? map_get(&journal->agents, name.account) : NULL;

    return agent ? map_get(&agent->logs, name.path) : NULL;
}

static struct log *add_log(struct journal *journal, struct log_name name, int64_t id)
{
    struct agent *agent = map_get(&journal->agents, name.account);
    struct log *log = NEW(struct log);

    if (agent == NULL) {
        agent = NEW(struct agent);
        *agent = (struct agent){ .journal = journal, .account = xstrdup(name.account) };
        map_put(&journal->agents, name.account, agent);
    }
    *log = (struct log){
        .agent = agent,
        .id = id,
        .key = xasprintf("%" PRId64, id),
        .path = xstrdup(name.path),
        .sender = timer_new(send_events, log),
        .timer = timer_new(on_timer, log),
    };
    TAILQ_INIT(&log->unwritten);
    map_put(&agent->logs, log->path, log);
    map_put(&journal->logs, log->key, log);
    return log;
}

static struct entry *add_entry(struct log *log, int64_t number, const char *text)
{
    struct entry *entry = NEW(struct entry);

    entry->log = log;
    entry->number = number;
    entry->text = xstrdup(text);
    TAILQ_INSERT_TAIL(&log->unwritten, entry, queue);
    log->unwritten_count++;
    log->agent->journal->unwritten_count++;
    return entry;
}

static void note_restored(struct journal *journal, int64_t id)
{
    journal->last_id = MAX(journal->last_id, id);
}

void journal_restore_log(struct journal *journal, int64_t id, int64_t offset,
                         const struct classad *ad)
{
    const struct log_name name = { classad_string(ad, "Owner", ""),
                                   classad_string(ad, "Path", "") };
    struct log *log = add_log(journal, name, id);

    log->end = offset;
    timer_after(log->timer, FORGET_DELAY_MS);
    note_restored(journal, id);
}

void journal_restore_events(struct journal *journal, int64_t number, int64_t log_id,
                            const char *text)
{
    AUTO_FREE char *key = xasprintf("%" PRId64, log_id);
    struct log *log = map_get(&journal->logs, key);

    if (log != NULL) {
        struct entry *entry = add_entry(log, number, text);

        entry->is_durable = entry->may_be_written = true;
        timer_soon(log->sender);
    }
    note_restored(journal, number);
}

static void on_durable(void *context, struct job_id job, const char *failure)
{
    struct entry *entry = context;

    (void)job;
    (void)failure;
    entry->is_durable = true;
    if (!entry->log->is_failing) {
        timer_soon(entry->log->sender);
    } else {
        timer_within(entry->log->timer, RETRY_DELAY_MS);
    }
}

void journal_add(struct journal *journal, struct log_name name, const char *text)
{
    struct log *log = find_log(journal, name);

    if (log == NULL) {
        log = add_log(journal, name, ++journal->last_id);
        store_log(log, 0);
        (void)agent_channel(log->agent); /* it gets ready while the commit is under way */
    }

    struct entry *entry = add_entry(log, ++journal->last_id, text);

    store_put_events(journal->store, entry->number, log->id, text);
    store_then_at_leisure(journal->store, (struct sequel){ .run = on_durable, .context = entry });
}

void journal_then(struct journal *journal, struct log_name name, enum patience patience,
                  struct sequel sequel)
{
    const struct log *log = find_log(journal, name);
    struct entry *last = log ? TAILQ_LAST(&log->unwritten, entries) : NULL;

    if (last != NULL) {
        ARRAY_PUSH(&last->waiters, (struct waiter){ sequel, patience });
        store_hurry(journal->store);
    } else {
        store_then(journal->store, sequel);
    }
}

bool journal_is_idle(const struct journal *journal)
{
    return journal->unwritten_count == 0;
}
