#include "daemons/negotiator/ledger.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "lib/base/clock.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/database.h"
#include "lib/daemon/log.h"
#include "lib/daemon/worker.h"

enum {
    SAVE_INTERVAL_MS = 10 * 1000
};

enum statement {
    READ_RECORDS,
    PUT_RECORD,
    DROP_RECORD,
    READ_SCHEDDS,
    DROP_SCHEDDS,
    PUT_SCHEDD,
    READ_USAGE,
    ADD_CPUS,
    ADD_GPUS,
    ADD_WEIGHT,
    STATEMENT_COUNT,
};

#define ADD_TO(column)                                                                             \
    "INSERT INTO usage (month, " column ", submitter, grp) VALUES (?1, ?2, ?3, ?4) "               \
    "ON CONFLICT (month, submitter, grp) DO UPDATE SET " column " = " column " + ?2"

static const char *const statements[STATEMENT_COUNT] = {
    [READ_RECORDS] = "SELECT name, ad FROM submitters",
    [PUT_RECORD] = "REPLACE INTO submitters VALUES (?3, ?4)",
    [DROP_RECORD] = "DELETE FROM submitters WHERE name = ?3",
    [READ_SCHEDDS] = "SELECT name, lease_ms, seen_s FROM schedds",
    [DROP_SCHEDDS] = "DELETE FROM schedds",
    [PUT_SCHEDD] = "INSERT INTO schedds VALUES (?3, ?1, ?2)",
    [READ_USAGE] = "SELECT month, submitter, grp, cpu_ms, gpu_ms, weight_ms FROM usage",
    [ADD_CPUS] = ADD_TO("cpu_ms"),
    [ADD_GPUS] = ADD_TO("gpu_ms"),
    [ADD_WEIGHT] = ADD_TO("weight_ms"),
};

static const char *const migrations[] = {
    "CREATE TABLE submitters (name TEXT PRIMARY KEY, ad TEXT NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE schedds (name TEXT PRIMARY KEY, lease_ms INTEGER, seen_s INTEGER) WITHOUT ROWID;"
    "CREATE TABLE usage (month INTEGER, submitter TEXT, grp TEXT, cpu_ms INTEGER DEFAULT 0, "
    "gpu_ms INTEGER DEFAULT 0, weight_ms INTEGER DEFAULT 0, "
    "PRIMARY KEY (month, submitter, grp)) WITHOUT ROWID",
    NULL,
};

static const struct schema schema = { 0x4b6e7441, migrations, statements, STATEMENT_COUNT,
                                      .is_checked = true };

struct change {
    enum statement statement;
    int64_t first;
    int64_t second;
    char *name;
    char *text;
};

struct replies {
    ARRAY_FIELDS(struct reply *);
};

struct ledger {
    struct negotiator *negotiator;
    struct database *database;
    struct worker *worker;
    struct timer *timer;
    struct map edited;
    struct replies waiting; /* for the next batch */
    bool is_due;
    bool is_closing;

    /* The batch, which is the thread's while `is_writing`. One that fails begins the next. */
    bool is_writing;
    ARRAY(struct change) changes;
    struct replies answered;
    bool is_last;
    int status;
    struct error error;
};

void ledger_put_record(const struct record *record, struct classad *ad)
{
    classad_set_real(ad, "RealPriority", record->priority);
    classad_set_real(ad, "PriorityFactor", record->factor);
    classad_set_integer(ad, "Floor", (int64_t)record->floor);
    classad_set_integer(ad, "Ceiling", (int64_t)record->ceiling);
    classad_set_real(ad, "AccumulatedUsage", record->total.slots);
    classad_set_real(ad, "WeightedAccumulatedUsage", record->total.weight);
    classad_set_integer(ad, "BeginUsageTime", record->began_s);
    classad_set_integer(ad, "LastUsageTime", record->last_used_s);
    classad_set_integer(ad, "LastUpdate", clock_wall_s());
}

static int load_record(sqlite3_stmt *row, void *context, struct error *error)
{
    struct shares *shares = matchmaker_shares(matchmaker_now(context));
    const char *text = database_text(row, 1);
    AUTO(classad) *ad = classad_decode(&text, text + strlen(text), error);

    if (ad == NULL) {
        return error_prefix(error, "the record of %s is damaged", database_text(row, 0));
    }

    struct submitter *submitter = submitter_ref(shares, database_text(row, 0));
    const double age_s = (double)clock_wall_s() - classad_real(ad, "LastUpdate", 0);

    submitter->has_record = true;
    submitter->record = (struct record){
        .priority = classad_real(ad, "RealPriority", 0) * priority_decay(shares->rules, age_s),
        .factor = classad_real(ad, "PriorityFactor", 0),
        .floor = classad_real(ad, "Floor", 0),
        .ceiling = classad_real(ad, "Ceiling", -1),
        .total.slots = classad_real(ad, "AccumulatedUsage", 0),
        .total.weight = classad_real(ad, "WeightedAccumulatedUsage", 0),
        .began_s = classad_integer(ad, "BeginUsageTime", 0),
        .last_used_s = classad_integer(ad, "LastUsageTime", 0),
    };
    submitter_advance(submitter);
    submitter_unref(submitter);
    return 0;
}

static int load_schedd(sqlite3_stmt *row, void *context, struct error *error)
{
    (void)error;
    schedd_await(context, database_text(row, 0), MAX(sqlite3_column_int64(row, 1), 0),
                 sqlite3_column_int64(row, 2));
    return 0;
}

static bool has_news(const struct submitter *submitter)
{
    return submitter->in_use.slots > 0 || submitter->unbooked.slots > 0;
}

void ledger_update_record(struct submitter *submitter)
{
    struct record *record = &submitter->record;

    submitter_advance(submitter);
    if (has_news(submitter)) {
        record->last_used_s = clock_wall_s();
        record->began_s = record->began_s ?: record->last_used_s;
    }
}

static void add_change(struct ledger *ledger, enum statement statement, struct parameters with)
{
    ARRAY_PUSH(&ledger->changes,
               (struct change){ statement, with.first, with.second, xstrdup(with.name ?: ""),
                                xstrdup(with.text ?: "") });
}

/* As a number such as 202612, in the negotiator's time zone. */
static int64_t this_month(void)
{
    const time_t now = clock_wall_s();
    struct tm parts = { 0 };

    (void)localtime_r(&now, &parts);
    return INT64_C(100) * (parts.tm_year + 1900) + parts.tm_mon + 1;
}

static void book_usage(struct ledger *ledger, struct submitter *submitter)
{
    const struct usage usage = submitter->unbooked;
    const double seconds[] = { usage.cpus, usage.gpus, usage.weight };

    for (size_t i = 0; i < COUNT_OF(seconds); i++) {
        if (seconds[i] > 0) {
            add_change(ledger, ADD_CPUS + i,
                       (struct parameters){ this_month(), llround(fmin(1000 * seconds[i], 0x1p53)),
                                            submitter->share.name, submitter->group->share.name });
        }
    }
    submitter->unbooked = (struct usage){ 0 };
}

static void add_submitters(struct ledger *ledger)
{
    const struct shares *shares = matchmaker_shares(matchmaker_now(ledger->negotiator));

    MAP_FOREACH(name, &ledger->edited) {
        add_change(ledger, DROP_RECORD, (struct parameters){ .name = map_key(name) });
    }
    MAP_FOREACH(entry, &shares->submitters) {
        struct submitter *submitter = map_value(entry);

        if (submitter->has_record &&
            (has_news(submitter) || map_get(&ledger->edited, map_key(entry)) != NULL)) {
            AUTO(classad) *ad = classad_new();
            AUTO_BUFFER text = { 0 };

            ledger_update_record(submitter);
            ledger_put_record(&submitter->record, ad);
            classad_encode(ad, CLASSAD_WHOLE, &text);
            add_change(ledger, PUT_RECORD,
                       (struct parameters){ .name = map_key(entry), .text = text.data });
            book_usage(ledger, submitter);
        }
    }
    map_release(&ledger->edited);
}

/* Only a negotiator that makes no more matches can tell that a schedd will have no claims. */
static void add_schedds(struct ledger *ledger)
{
    add_change(ledger, DROP_SCHEDDS, (struct parameters){ 0 });
    MAP_FOREACH(entry, &ledger->negotiator->schedds) {
        struct schedd *schedd = map_value(entry);
        const bool is_clear =
            ledger->is_closing && map_count(&schedd->tenures) == 0 && !schedd->is_awaited;

        schedd->is_being_recorded = schedd->lease_ms > 0;
        add_change(ledger, PUT_SCHEDD,
                   (struct parameters){ is_clear ? 0 : schedd->lease_ms,
                                        schedd->is_awaited ? schedd->seen_s : clock_wall_s(),
                                        .name = schedd->name });
    }
}

static int apply_changes(void *context, struct error *error)
{
    const struct ledger *ledger = context;

    ARRAY_FOREACH(change, &ledger->changes) {
        const struct parameters with = { change->first, change->second, change->name,
                                         change->text };

        if (database_run(ledger->database, change->statement, with, NULL, NULL, error) < 0) {
            return -1;
        }
    }
    return 0;
}

static void write_batch(void *context)
{
    struct ledger *ledger = context;

    ledger->status = database_transact(ledger->database, apply_changes, ledger, &ledger->error);
}

static void note_written(struct ledger *ledger)
{
    ARRAY_FOREACH(change, &ledger->changes) {
        free(change->name);
        free(change->text);
    }
    ARRAY_RELEASE(&ledger->changes);
    MAP_FOREACH(entry, &ledger->negotiator->schedds) {
        struct schedd *schedd = map_value(entry);

        if (schedd->is_being_recorded && !schedd->is_recorded) {
            schedd->is_recorded = true;
            timer_soon(ledger->negotiator->pass);
        }
    }
}

static void on_written(void *context)
{
    struct ledger *ledger = context;

    ledger->is_writing = false;
    if (ledger->status == 0) {
        note_written(ledger);
    } else {
        error_prefix(&ledger->error, "the accounts are in force, but cannot be stored for now");
        log_warning("%s", ledger->error.message);
    }
    ARRAY_FOREACH(reply, &ledger->answered) {
        if (ledger->status == 0) {
            reply_finish(*reply, NULL);
        } else {
            reply_fail(*reply, &ledger->error);
        }
    }
    ARRAY_RELEASE(&ledger->answered);
    if (ledger->is_last) {
        daemon_exit();
    }
    timer_after(ledger->timer, ledger->is_due ? 0 : SAVE_INTERVAL_MS);
}

static void on_timer(void *context)
{
    struct ledger *ledger = context;

    if (ledger->is_writing) {
        return;
    }
    /* While the disk fails, usage adds up in memory rather than in ever more changes. */
    if (ledger->changes.count == 0 || ledger->is_due) {
        add_submitters(ledger);
    }
    if (ledger->changes.count == 0 && !ledger->is_due) {
        timer_after(ledger->timer, SAVE_INTERVAL_MS);
        return;
    }
    if (ledger->status == 0 || ledger->is_due) {
        add_schedds(ledger);
    }
    ledger->answered = ledger->waiting;
    ledger->waiting = (struct replies){ 0 };
    ledger->is_due = false;
    ledger->is_last = ledger->is_closing;
    ledger->is_writing = true;
    worker_run(ledger->worker, write_batch, on_written, ledger);
}

void ledger_save(struct ledger *ledger, struct reply *reply)
{
    if (reply != NULL) {
        ARRAY_PUSH(&ledger->waiting, reply);
    }
    ledger->is_due = true;
    timer_soon(ledger->timer);
}

void ledger_note_edit(struct ledger *ledger, const char *name)
{
    map_put(&ledger->edited, name, ledger);
}

void ledger_close(struct ledger *ledger)
{
    ledger->is_closing = true;
    ledger_save(ledger, NULL);
}

struct ledger *ledger_open(struct negotiator *negotiator, struct error *error)
{
    const struct parameters none = { 0 };
    AUTO_FREE char *path =
        xasprintf("%s/accounting.db", site_text(&negotiator->daemon.site, "SPOOL"));
    AUTO(database) *database = database_open(path, &schema, error);

    if (database == NULL ||
        database_run(database, READ_RECORDS, none, load_record, negotiator, error) < 0 ||
        database_run(database, READ_SCHEDDS, none, load_schedd, negotiator, error) < 0) {
        return NULL;
    }

    struct ledger *ledger = NEW(struct ledger);

    *ledger = (struct ledger){ .negotiator = negotiator,
                               .database = TAKE(database),
                               .worker = worker_new(),
                               .timer = timer_new(on_timer, ledger) };
    timer_after(ledger->timer, SAVE_INTERVAL_MS);
    return ledger;
}

static int read_usage_row(sqlite3_stmt *row, void *context, struct error *error)
{
    (void)error;
    ARRAY_PUSH((struct usage_rows *)context,
               (struct usage_row){
                   .month = sqlite3_column_int(row, 0),
                   .submitter = xstrdup(database_text(row, 1)),
                   .group = xstrdup(database_text(row, 2)),
                   .seconds.cpus = sqlite3_column_double(row, 3) / 1000,
                   .seconds.gpus = sqlite3_column_double(row, 4) / 1000,
                   .seconds.weight = sqlite3_column_double(row, 5) / 1000,
               });
    return 0;
}

struct reading {
    struct database *database;
    struct usage_rows rows;
    int status;
    struct error error;
    ledger_usage_fn *done;
    void *context;
};

static void read_usage(void *context)
{
    struct reading *reading = context;

    reading->status = database_run(reading->database, READ_USAGE, (struct parameters){ 0 },
                                   read_usage_row, &reading->rows, &reading->error);
}

static void on_usage_read(void *context)
{
    AUTO_FREE struct reading *reading = context;

    reading->done(&reading->rows, reading->status < 0 ? &reading->error : NULL, reading->context);
    ARRAY_FOREACH(row, &reading->rows) {
        free(row->submitter);
        free(row->group);
    }
    ARRAY_RELEASE(&reading->rows);
}

void ledger_read_usage(struct ledger *ledger, ledger_usage_fn *done, void *context)
{
    struct reading *reading = NEW(struct reading);

    *reading = (struct reading){ .database = ledger->database, .done = done, .context = context };
    on_timer(ledger); /* the thread takes its tasks in order */
    worker_run(ledger->worker, read_usage, on_usage_read, reading);
}
