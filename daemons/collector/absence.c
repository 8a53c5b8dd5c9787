#include "daemons/collector/absence.h"

#include <string.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/codec.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/database.h"
#include "lib/daemon/log.h"

/* Past this many, the startd that has been gone longest is forgotten. */
enum {
    STARTD_LIMIT = 10000
};

enum statement {
    READ_SLOTS,
    PUT_SLOT,
    DROP_STARTD,
};

static const char *const migrations[] = {
    "CREATE TABLE slots (startd TEXT NOT NULL COLLATE NOCASE, ad TEXT NOT NULL);"
    "CREATE INDEX slots_by_startd ON slots (startd)",
    NULL,
};

static const char *const statements[] = {
    [READ_SLOTS] = "SELECT ad FROM slots ORDER BY rowid",
    [PUT_SLOT] = "INSERT INTO slots VALUES (?3, ?4)",
    [DROP_STARTD] = "DELETE FROM slots WHERE startd = ?3",
};

static const struct schema schema = { 0x4b6e7443, migrations, statements,
                                      .statement_count = COUNT_OF(statements) };

struct absence {
    const struct site *site;
    struct map startds; /* of struct ad_list, in the order in which they vanished */
    char *path;
    struct worker *writer;     /* made when first needed */
    struct database *database; /* the writer's, as is the file from then on */
};

struct change {
    struct absence *absence;
    char *startd;
    struct buffer ad; /* empty to drop the startd's slots */
    int status;
    struct error error;
};

static void write_change(void *context)
{
    struct change *change = context;
    struct absence *absence = change->absence;
    const struct parameters parameters = { .name = change->startd, .text = change->ad.data };

    absence->database = absence->database ?: database_open(absence->path, &schema, &change->error);
    change->status = absence->database == NULL
                         ? -1
                         : database_run(absence->database, change->ad.data ? PUT_SLOT : DROP_STARTD,
                                        parameters, NULL, NULL, &change->error);
}

static void on_written(void *context)
{
    AUTO_FREE struct change *change = context;

    if (change->status < 0) {
        log_warning("cannot store whether %s is absent: %s", change->startd, change->error.message);
    }
    free(change->startd);
    buffer_release(&change->ad);
}

static void store(struct absence *absence, const char *startd, const struct classad *ad)
{
    struct change *change = NEW(struct change);

    *change = (struct change){ .absence = absence, .startd = xstrdup(startd) };
    if (ad != NULL) {
        classad_encode(ad, CLASSAD_WHOLE, &change->ad);
    }
    absence->writer = absence->writer ?: worker_new();
    worker_run(absence->writer, write_change, on_written, change);
}

/* NULL unless it is a slot. */
static const char *startd_of(const struct classad *ad)
{
    const char *name = classad_string(ad, "Name", "");
    const char *at = strchr(name, '@');

    if (!text_equal_nocase(classad_string(ad, "MyType", ""), "Machine")) {
        return NULL;
    }
    return at ? at + 1 : name;
}

static void forget_startd(struct absence *absence, const char *startd)
{
    AUTO_FREE struct ad_list *slots = map_get(&absence->startds, startd);

    if (slots != NULL) {
        store(absence, startd, NULL);
        map_remove(&absence->startds, startd);
        ad_list_release(slots);
    }
}

static void keep(struct absence *absence, const char *startd, struct classad *ad)
{
    struct ad_list *slots = map_get(&absence->startds, startd);

    if (slots == NULL) {
        slots = NEW(struct ad_list);
        map_put(&absence->startds, startd, slots);
    }
    ARRAY_PUSH(slots, classad_ref(ad));
}

static void forget_expired(struct absence *absence)
{
    MAP_FOREACH(entry, &absence->startds) {
        const struct classad *ad = ((const struct ad_list *)map_value(entry))->items[0];
        const int64_t gone_s = clock_wall_s() - classad_integer(ad, "LastHeardFrom", 0);

        if (gone_s >= classad_integer(ad, "ClassAdLifetime", INT64_MAX)) {
            forget_startd(absence, map_key(entry));
        }
    }
}

void absence_note(const struct classad *ad, void *context)
{
    struct absence *absence = context;
    const char *startd = startd_of(ad);

    if (startd == NULL || classad_boolean(ad, "DynamicSlot", false)) {
        return;
    }

    const int64_t lifetime_s = config_integer(absence->site->config, "ABSENT_EXPIRE_ADS_AFTER");
    AUTO(expr) *requirements = site_formula(absence->site, "ABSENT_REQUIREMENTS");

    if (requirements == NULL || !expr_holds(requirements, ad, NULL)) {
        return;
    }

    AUTO(classad) *absent = classad_flatten(ad);

    classad_set_boolean(absent, "Absent", true);
    classad_set_integer(absent, "LastHeardFrom", clock_wall_s());
    classad_remove(absent, "ClassAdLifetime");
    if (lifetime_s > 0) {
        classad_set_integer(absent, "ClassAdLifetime", lifetime_s);
    }
    log_info("%s has vanished", classad_string(ad, "Name", ""));
    keep(absence, startd, absent);
    store(absence, startd, absent);
    if (map_count(&absence->startds) > STARTD_LIMIT) {
        forget_startd(absence, map_key(absence->startds.first));
    }
}

void absence_forget(struct absence *absence, const struct classad *ad)
{
    const char *startd = absence->startds.first ? startd_of(ad) : NULL;

    if (startd != NULL) {
        forget_startd(absence, startd);
    }
}

void absence_list(struct absence *absence, struct ad_list *ads)
{
    forget_expired(absence);
    MAP_FOREACH(entry, &absence->startds) {
        ARRAY_FOREACH(ad, (const struct ad_list *)map_value(entry)) {
            ARRAY_PUSH(ads, classad_ref(*ad));
        }
    }
}

static int load_slot(sqlite3_stmt *row, void *context, struct error *error)
{
    const char *text = database_text(row, 0);
    AUTO(classad) *ad = classad_decode(&text, text + strlen(text), error);
    const char *startd = ad ? startd_of(ad) : NULL;

    if (startd == NULL) {
        return error_set(error, "a stored ad is damaged");
    }
    keep(context, startd, ad);
    return 0;
}

struct absence *absence_new(const struct daemon *daemon)
{
    struct absence *absence = NEW(struct absence);
    struct error error;

    absence->site = &daemon->site;
    absence->startds.ignores_case = true;
    absence->path = path_join(site_text(&daemon->site, "SPOOL"), "absent.db");
    if (access(absence->path, F_OK) < 0) {
        return absence;
    }
    absence->database = database_open(absence->path, &schema, &error);
    if (absence->database == NULL ||
        database_run(absence->database, READ_SLOTS, (struct parameters){ 0 }, load_slot, absence,
                     &error) < 0) {
        log_warning("cannot read which machines are absent: %s", error.message);
    }
    forget_expired(absence);
    return absence;
}
