#include "lib/daemon/site.h"

#include <string.h>
#include <unistd.h>

#include "lib/base/text.h"
#include "lib/config/inspect.h"
#include "lib/config/knob.h"
#include "lib/config/reload.h"
#include "lib/daemon/log.h"

enum {
    NOBODY_UID = 65534
};

static int find_service_account(struct config *config, struct account *account, struct error *error)
{
    const char *ids =
        getenv("CONDOR_IDS") ? getenv("CONDOR_IDS") : config_text(config, "CONDOR_IDS");
    AUTO_STRINGS parts = { 0 };
    int64_t uid = 0;
    int64_t gid = 0;

    if (ids == NULL) {
        *account = account_named("condor");
        if (!account->exists || account->uid == 0) {
            return error_set(error, "a pool that root starts needs the account condor: add it with "
                                    "\"useradd --system condor\", or set CONDOR_IDS = UID.GID");
        }
        return 0;
    }
    text_split(ids, ".", &parts);
    if (parts.count != 2 || !text_to_integer(parts.items[0], 1, INT32_MAX, &uid) ||
        !text_to_integer(parts.items[1], 1, INT32_MAX, &gid)) {
        return error_set(error, "CONDOR_IDS is \"%s\"; write UID.GID, neither of them root's", ids);
    }
    *account = account_of_uid((uid_t)uid);
    account->gid = (gid_t)gid;
    return 0;
}

int site_load(struct site *site, const char *subsystem, struct error *error)
{
    const struct config_request request = { .subsystem = subsystem,
                                            .is_privileged = true,
                                            .is_quiet = true };

    site->config = config_load(&request, error);
    if (site->config == NULL) {
        return -1;
    }
    site->is_personal = getuid() != 0 || config_boolean(site->config, "PERSONAL_POOL");
    if (site->is_personal) {
        site->account = account_of_uid(geteuid());
        return 0;
    }
    return find_service_account(site->config, &site->account, error);
}

int site_reload(struct site *site, struct error *error)
{
    AUTO_STRINGS told_elsewhere = { 0 };
    struct config *successor = config_reread(site->config, &told_elsewhere, error);

    if (successor == NULL) {
        return -1;
    }
    config_replace(site->config, successor);
    return 0;
}

const char *site_text(const struct site *site, const char *knob)
{
    const char *text = config_text(site->config, knob);
    struct error error;

    if (text == NULL) {
        error_set(&error, "%s is empty; give it a value, or leave it to its default", knob);
        log_fatal(&error);
    }
    return text;
}

struct expr *site_formula(const struct site *site, const char *knob)
{
    const char *text = config_text(site->config, knob);
    struct error error;
    struct expr *expr = text ? expr_parse(text, SYNTAX_OLD, &error) : NULL;

    /* Only if its row in the table of knobs has not had it checked at the start. */
    if (text != NULL && expr == NULL) {
        error_prefix(&error, "%s: %s", config_source(site->config, knob), knob);
        log_fatal(&error);
    }
    return expr;
}

void site_slot_accounts(const struct site *site, struct strings *names)
{
    config_list(site->config, "SLOT_ACCOUNTS", names);
    MAP_FOREACH(entry, macro_table_entries(config_macros(site->config))) {
        const char *dot = strrchr(map_key(entry), '.');
        const char *knob = dot ? dot + 1 : map_key(entry);

        if (knob_pattern_fits("SLOT<n>_USER", knob) ||
            knob_pattern_fits("SLOT<n>_<n>_USER", knob)) {
            config_list(site->config, map_key(entry), names);
        }
    }
}

static bool is_among(const struct strings *names, const char *name)
{
    bool is_named = false;

    ARRAY_FOREACH(listed, names) {
        is_named |= text_equal(*listed, name);
    }
    return is_named;
}

int site_check_person(const struct site *site, const char *account, struct error *error)
{
    AUTO_STRINGS names = { 0 };

    site_slot_accounts(site, &names);
    if (is_among(&names, account)) {
        return error_set(error, "%s is one of the SLOT_ACCOUNTS, which only run others' jobs",
                         account);
    }
    return 0;
}

int site_check_job_owner(const struct site *site, const struct account *owner, struct error *error)
{
    if (site->is_personal) {
        return text_equal(owner->name, site->account.name)
                   ? 0
                   : error_set(error, "this personal pool runs jobs for %s alone",
                               site->account.name);
    }
    if (!owner->exists) {
        return error_set(error, "this host has no account named %s", owner->name);
    }
    if (owner->uid == 0 || owner->gid == 0 || owner->uid == site->account.uid ||
        owner->uid == NOBODY_UID) {
        return error_set(error, "a system pool runs no job as %s; use an ordinary account",
                         owner->name);
    }
    if (owner->uid >= config_integer(site->config, "MIN_JOB_UID")) {
        return 0;
    }

    AUTO_STRINGS excepted = { 0 };

    config_list(site->config, "SERVICE_ACCOUNTS", &excepted);
    site_slot_accounts(site, &excepted);
    if (!is_among(&excepted, owner->name)) {
        return error_set(error,
                         "%s is a system account; to let it run jobs, name it in "
                         "SERVICE_ACCOUNTS",
                         owner->name);
    }
    return 0;
}
