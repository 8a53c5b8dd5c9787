#include "tools/condor_userprio/import.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/classad/evaluate.h"
#include "lib/report/fetch.h"

/* HTCondor prints 2499.999999 for a factor of 2500. */
static const double factor_grains = 1e4;
static const double best_priority = 0.5;
static const double highest_figure = 1e15;

static const struct figure {
    const char *name;
    double lowest;
    bool is_required;
} figures[] = {
    { "Priority", 0, true },
    { "PriorityFactor", 1, true },
    { "BeginUsageTime", 0, false },
    { "LastUsageTime", 0, false },
    { "Floor", 0, false },
    { "Ceiling", -1, false },
    { "WeightedAccumulatedUsage", 0, true },
};

struct import {
    struct ad_list edits; /* the requests, which lack their factors at first */
    ARRAY(double) factors;
    struct map present; /* the negotiator's ads, by name */
};

static void import_release(struct import *import)
{
    ad_list_release(&import->edits);
    ARRAY_RELEASE(&import->factors);
    map_release(&import->present);
}

/* `number` is what follows the names of this submitter's attributes. */
static int copy_figures(const struct classad *ad, const char *number, struct classad *edit,
                        struct error *error)
{
    for (const struct figure *figure = figures; figure < figures + COUNT_OF(figures); figure++) {
        AUTO_FREE char *name = xasprintf("%s%s", figure->name, number);
        const double value = classad_real(ad, name, NAN);

        if (classad_lookup(ad, name) == NULL && !figure->is_required) {
            continue;
        }
        if (!(value >= figure->lowest && value <= highest_figure)) {
            return error_set(error, "%s is missing, or no number from %g to %g", name,
                             figure->lowest, highest_figure);
        }
        classad_set_real(edit, figure->name, value);
    }
    return 0;
}

/* A group's usage is the sum of its members', and its factor is configured. */
static int take_submitter(struct import *import, const struct classad *ad, const char *number,
                          struct error *error)
{
    AUTO_FREE char *name_attribute = xasprintf("Name%s", number);
    AUTO_FREE char *group_attribute = xasprintf("IsAccountingGroup%s", number);
    const char *name = classad_string(ad, name_attribute, NULL);
    AUTO(classad) *edit = message_header("edit-account");

    if (name == NULL) {
        return error_set(error, "an entry has no %s", name_attribute);
    }
    if (classad_boolean(ad, group_attribute, false)) {
        return 0;
    }
    if (strchr(name, '@') == NULL) {
        tool_warn("%s is passed over, since it is neither a group nor like user@domain", name);
        return 0;
    }
    if (copy_figures(ad, number, edit, error) < 0) {
        return error_prefix(error, "%s", name);
    }

    const double factor = classad_real(edit, "PriorityFactor", 1);

    classad_set_string(edit, "Name", name);
    classad_set_real(edit, "RealPriority",
                     fmax(classad_real(edit, "Priority", 0) / factor, best_priority));
    classad_remove(edit, "Priority");
    classad_remove(edit, "PriorityFactor");
    ARRAY_PUSH(&import->factors, round(factor * factor_grains) / factor_grains);
    ARRAY_PUSH(&import->edits, TAKE(edit));
    return 0;
}

/* With -allusers, HTCondor prints one ad for all, with Name1, Name2 and so on. */
static int take_ad(struct classad *ad, void *context, struct error *error)
{
    const int64_t count = classad_integer(ad, "NumSubmittors", 0);

    if (classad_lookup(ad, "NumSubmittors") == NULL) {
        return take_submitter(context, ad, "", error);
    }
    for (int64_t i = 1; i <= count; i++) {
        AUTO_FREE char *number = xasprintf("%lld", (long long)i);

        if (take_submitter(context, ad, number, error) < 0) {
            return -1;
        }
    }
    return 0;
}

static int send_edit(struct client *client, struct classad *edit, struct error *error)
{
    AUTO_MESSAGE reply = { 0 };

    return client_call(client, edit, NULL, &reply, error) < 0
               ? error_prefix(error, "stopped at %s", classad_string(edit, "Name", ""))
               : 0;
}

/* A factor that the configuration gives anyway is not stored, so that it goes on following that. */
static int set_factors(struct import *import, struct client *client, struct error *error)
{
    AUTO(classad) *query = message_header("query-accounts");
    AUTO_AD_LIST ads = { 0 };

    if (client_query(client, query, ad_list_take, &ads, NULL, error) < 0) {
        return -1;
    }
    ARRAY_FOREACH(ad, &ads) {
        map_put(&import->present, classad_string(*ad, "Name", ""), *ad);
    }
    for (size_t i = 0; i < import->edits.count; i++) {
        struct classad *edit = import->edits.items[i];
        const struct classad *ad = map_get(&import->present, classad_string(edit, "Name", ""));
        const double factor = import->factors.items[i];

        classad_set_real(edit, "PriorityFactor", factor);
        if ((ad == NULL || fabs(classad_real(ad, "PriorityFactor", 0) / factor - 1) > 1e-6) &&
            send_edit(client, edit, error) < 0) {
            return -1;
        }
    }
    return 0;
}

int import_accounts(const char *path, const struct destination *negotiator, struct error *error)
{
    __attribute__((cleanup(import_release))) struct import import = { 0 };
    AUTO(config) *config = NULL;

    if (ad_file_read(&(struct ad_file){ path, AD_FORM_AUTO }, take_ad, &import, error) < 0) {
        return error_prefix(error,
                            "nothing is imported from %s, which has to be the whole output "
                            "of `condor_userprio -allusers -long`",
                            path);
    }
    if (import.edits.count == 0) {
        return error_set(error, "%s has no submitters", path);
    }

    AUTO(client) *client =
        config_require(&config, error) < 0 ? NULL : client_open(config, negotiator, error);

    if (client == NULL) {
        return -1;
    }
    ARRAY_FOREACH(edit, &import.edits) {
        if (send_edit(client, *edit, error) < 0) {
            return -1;
        }
    }
    if (set_factors(&import, client, error) < 0) {
        return -1;
    }
    printf("Imported the usage and factors of %zu submitters\n", import.edits.count);
    return 0;
}
