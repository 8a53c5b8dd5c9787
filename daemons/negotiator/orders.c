/* orders.c - a review's recalls, evictions, reasons and reservations, on their way out. */
#include <sys/param.h>

#include "daemons/negotiator/negotiator.h"
#include "lib/base/clock.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/log.h"

void order_recall(void *claim_data, bool is_recalled, void *context)
{
    const struct tenure *tenure = claim_data;
    AUTO(classad) *recall = classad_new();

    (void)context;
    classad_set_string(recall, "Claim", tenure->id);
    classad_set_boolean(recall, "IsRecalled", is_recalled);
    if (tenure->schedd->channel != NULL) {
        batch_add(&tenure->schedd->recalls, recall, CLASSAD_WHOLE);
    }
}

void order_eviction(void *claim_data, const struct eviction *eviction, void *context)
{
    const struct negotiator *negotiator = context;
    const struct tenure *tenure = claim_data;
    const char *slot = claim_slot_name(tenure->claim);
    AUTO(classad) *order = message_header("preempt-claim");

    classad_set_string(order, "Startd", classad_string(eviction->slot_ad, "StartdName", ""));
    classad_set_string(order, "Slot", slot);
    classad_set_string(order, "Claim", tenure->id);
    classad_set_boolean(order, "IsCalledOff", eviction->submitter == NULL);
    if (eviction->submitter != NULL) {
        classad_set_real(order, "Rank", eviction->rank);
        classad_set_boolean(order, "IsByRank", eviction->is_by_rank);
        log_info("%s is to give up %s for %s, by %s", claim_submitter(tenure->claim)->share.name,
                 slot, eviction->submitter, eviction->is_by_rank ? "RANK" : "priority");
    }
    channel_send_ad(advertiser_channel(negotiator->daemon.advertiser), order, NULL);
}

static int64_t wall_time_s(int64_t steady_ms)
{
    return (clock_wall_ms() + (steady_ms - clock_steady_ms())) / 1000;
}

void withdraw_reservations(struct autocluster *autocluster, size_t kept)
{
    while (autocluster->reservation_ads.count > kept) {
        AUTO(classad) *ad =
            autocluster->reservation_ads.items[--autocluster->reservation_ads.count];

        advertiser_withdraw(autocluster->schedd->negotiator->daemon.advertiser, ad);
    }
}

static struct classad *reservation_ad(struct autocluster *autocluster, size_t index)
{
    if (index == autocluster->reservation_ads.count) {
        const char *schedd = autocluster->schedd->name;
        AUTO_FREE char *name = xasprintf("%s.%zu@%s", autocluster->id, index, schedd);
        struct classad *ad = classad_new();

        classad_set_string(ad, "MyType", "Reservation");
        classad_set_string(ad, "Name", name);
        classad_set_string(ad, "ScheddName", schedd);
        ARRAY_PUSH(&autocluster->reservation_ads, ad);
    }
    return autocluster->reservation_ads.items[index];
}

static void describe_booking(const struct booking *booking, struct classad *ad)
{
    classad_set_string(ad, "ReservedSlot", classad_string(booking->slot_ad, "Name", ""));
    classad_set_string(ad, "Machine", classad_string(booking->slot_ad, "Machine", ""));
    resources_put_in_slot(booking->amounts, ad);
    classad_set_integer(ad, "GPUs", booking->gpus);
    classad_set_integer(ad, "ReservedSince", wall_time_s(booking->made_ms));
    classad_set_boolean(ad, "Preempts", booking->evicts);
    classad_remove(ad, "ReservedStartBy");
    if (booking->start_by_ms != NEVER_MS) {
        classad_set_integer(ad, "ReservedStartBy", wall_time_s(booking->start_by_ms) + 1);
    }
}

/* The schedd gets the reason, followed by the ad of each reservation. */
void publish_verdict(void *demand_data, const struct verdict *verdict, void *context)
{
    const struct negotiator *negotiator = context;
    struct autocluster *autocluster = demand_data;
    struct batch *reasons = &autocluster->schedd->reasons;
    AUTO(classad) *reason = classad_new();

    classad_set_string(reason, "AutoCluster", autocluster->id);
    if (verdict->reason != WAIT_UNKNOWN) {
        classad_set_string(reason, "WaitReason", wait_reason_name(verdict->reason));
    }
    if (verdict->detail != NULL) {
        classad_set_string(reason, "WaitReasonDetail", verdict->detail);
    }
    batch_add(reasons, reason, CLASSAD_WHOLE);
    withdraw_reservations(autocluster, verdict->bookings.count);
    for (size_t i = 0; i < verdict->bookings.count; i++) {
        struct classad *ad = reservation_ad(autocluster, i);

        describe_booking(&verdict->bookings.items[i], ad);
        classad_set_string(ad, "Submitter", verdict->submitter);
        classad_set_string(ad, "AutoCluster", autocluster->id);
        advertiser_update(negotiator->daemon.advertiser, ad, ADVERTISE_SOON);
        batch_add(reasons, ad, CLASSAD_WHOLE);
    }
}
