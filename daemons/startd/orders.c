/* orders.c - the startd's answers to condor_vacate and condor_who. */
#include "daemons/startd/startd.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/ad_query.h"
#include "lib/daemon/log.h"

int handle_vacate_slots(struct request *request, struct error *error)
{
    struct startd *startd = request->context;
    const char *name = classad_string(request->header, "Slot", NULL);
    const struct slot *named = name ? map_get(&startd->slots->by_name, name) : NULL;
    const enum haste haste =
        classad_boolean(request->header, "Fast", false) ? HASTE_FAST : HASTE_GRACEFUL;

    if (name != NULL && named == NULL) {
        return error_set(error, "there is no slot named %s", name);
    }
    log_info("%s has asked for %s to be vacated", request_author(request),
             name ? name : "every slot");
    MAP_FOREACH(entry, &startd->slots->by_name) {
        struct slot *slot = map_value(entry);

        if (named == NULL || slot == named || slot->parent == named) {
            warden_evict(startd, slot, haste, "an administrator has vacated the slot");
        }
    }
    return 0;
}

static struct classad *with_its_job(const struct slot *slot)
{
    static const char *const copies[][2] = {
        { "JobPid", "JobPid" },
        { "JobCmd", "Cmd" },
        { "JobArguments", "Args" },
        { "JobArguments", "Arguments" },
    };
    struct classad *ad = classad_flatten(slot->ad);

    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        const struct expr *expr = classad_lookup(slot->tenancy.job, copies[i][1]);

        if (expr != NULL) {
            classad_set(ad, copies[i][0], expr);
        }
    }
    return ad;
}

int handle_query_slots(struct request *request, struct error *error)
{
    struct startd *startd = request->context;
    const char *type = classad_string(request->header, "Type", "Machine");
    struct ad_query *query = ad_query_new(request);

    (void)error;
    if (text_equal(type, "StartD")) {
        ad_query_offer(query, startd->daemon.ad);
    }
    MAP_FOREACH(entry, &startd->slots->by_name) {
        const struct slot *slot = map_value(entry);

        if (slot->tenancy.job != NULL && text_equal(type, "Job")) {
            ad_query_offer(query, slot->tenancy.job);
        } else if (text_equal(type, "Machine")) {
            AUTO(classad) *ad = slot->tenancy.job ? with_its_job(slot) : classad_ref(slot->ad);

            ad_query_offer(query, ad);
        }
    }
    ad_query_answer(query);
    return 0;
}
