#include "lib/daemon/advertiser.h"

#include "lib/base/clock.h"
#include "lib/daemon/ad_table.h"
#include "lib/daemon/batch.h"

enum {
    LAZY_INTERVAL_MS = 1000
};

struct listing {
    struct classad *ad;
    struct classad *sent; /* what the collector has of its own attributes; NULL if nothing */
};

struct advertiser {
    struct dial_plan plan;
    loop_fn *refresh;
    int64_t interval_ms;
    struct dialer *dialer;
    struct timer *timer;
    int64_t flushed_ms;

    struct map listings;  /* all of them, by ad_key */
    struct map changed;   /* those that have to be sent */
    struct map withdrawn; /* the labels of ads that have to be dropped */
};

static void send_withdrawals(struct advertiser *advertiser, struct channel *channel)
{
    AUTO_BATCH drops = { channel, ad_change_commands[AD_DROP], { 0 } };

    MAP_FOREACH(entry, &advertiser->withdrawn) {
        AUTO(classad) *label = map_value(entry);

        if (channel != NULL) {
            batch_add(&drops, label, CLASSAD_OWN);
        }
    }
    map_release(&advertiser->withdrawn);
}

static void send_changes(struct advertiser *advertiser, struct channel *channel)
{
    AUTO_BATCH merges = { channel, ad_change_commands[AD_MERGE], { 0 } };
    AUTO_BATCH puts = { channel, ad_change_commands[AD_PUT], { 0 } };

    MAP_FOREACH(entry, &advertiser->changed) {
        struct listing *listing = map_value(entry);
        AUTO(classad) *before = TAKE(listing->sent);
        AUTO(classad) *delta = before ? classad_difference(before, listing->ad) : NULL;

        if (before == NULL) {
            batch_add(&puts, listing->ad, CLASSAD_OWN);
        } else if (classad_own_count(delta) > 0) {
            AUTO(classad) *label = ad_label(listing->ad);

            classad_update(delta, label);
            batch_add(&merges, delta, CLASSAD_OWN);
        }
        listing->sent = classad_copy(listing->ad);
    }
    map_release(&advertiser->changed);
}

struct channel *advertiser_channel(const struct advertiser *advertiser)
{
    return dialer_channel(advertiser->dialer);
}

void advertiser_flush(struct advertiser *advertiser)
{
    struct channel *channel = dialer_channel(advertiser->dialer);

    if (channel != NULL) {
        advertiser->refresh(advertiser->plan.context);
        send_withdrawals(advertiser, channel);
        send_changes(advertiser, channel);
        advertiser->flushed_ms = clock_steady_ms();
    }
    timer_cancel(advertiser->timer);
    timer_after(advertiser->timer, advertiser->interval_ms);
}

static void on_timer(void *context)
{
    advertiser_flush(context);
}

static void on_connected(void *context)
{
    struct advertiser *advertiser = context;

    /* In the order in which they were first listed, so that a parent goes before its children. */
    send_withdrawals(advertiser, NULL);
    map_release(&advertiser->changed);
    MAP_FOREACH(entry, &advertiser->listings) {
        struct listing *listing = map_value(entry);

        classad_unref(TAKE(listing->sent));
        map_put(&advertiser->changed, map_key(entry), listing);
    }
    advertiser_flush(advertiser);
    if (advertiser->plan.connected != NULL) {
        advertiser->plan.connected(advertiser->plan.context);
    }
}

static void on_failed(const struct error *why, void *context)
{
    const struct advertiser *advertiser = context;

    if (advertiser->plan.failed != NULL) {
        advertiser->plan.failed(why, advertiser->plan.context);
    }
}

struct advertiser *advertiser_new(const struct dial_plan *plan, loop_fn *refresh,
                                  int64_t interval_s)
{
    struct advertiser *advertiser = NEW(struct advertiser);
    struct dial_plan own_plan = *plan;

    own_plan.context = advertiser;
    own_plan.connected = on_connected;
    own_plan.failed = on_failed;
    advertiser->plan = *plan;
    advertiser->refresh = refresh;
    advertiser->interval_ms = 1000 * interval_s;
    advertiser->dialer = dialer_new(&own_plan);
    advertiser->timer = timer_new(on_timer, advertiser);
    return advertiser;
}

void advertiser_set_interval(struct advertiser *advertiser, int64_t interval_s)
{
    advertiser->interval_ms = 1000 * interval_s;
}

void advertiser_update(struct advertiser *advertiser, struct classad *ad, enum urgency urgency)
{
    AUTO_FREE char *key = ad_key(ad);
    struct listing *listing = map_get(&advertiser->listings, key);

    if (listing == NULL) {
        listing = NEW(struct listing);
        listing->ad = classad_ref(ad);
        map_put(&advertiser->listings, key, listing);
    }
    ASSERT(listing->ad == ad);
    map_put(&advertiser->changed, key, listing);
    if (urgency == ADVERTISE_NOW) {
        timer_soon(advertiser->timer);
    } else {
        timer_within(advertiser->timer,
                     advertiser->flushed_ms + LAZY_INTERVAL_MS - clock_steady_ms());
    }
}

void advertiser_withdraw(struct advertiser *advertiser, const struct classad *ad)
{
    AUTO_FREE char *key = ad_key(ad);
    AUTO_FREE struct listing *listing = map_remove(&advertiser->listings, key);

    if (listing == NULL) {
        return;
    }
    if (listing->sent != NULL) {
        classad_unref(map_put(&advertiser->withdrawn, key, ad_label(ad)));
        timer_soon(advertiser->timer);
    }
    map_remove(&advertiser->changed, key);
    classad_unref(listing->sent);
    classad_unref(listing->ad);
}

void advertiser_leave(struct advertiser *advertiser)
{
    MAP_FOREACH(entry, &advertiser->listings) {
        advertiser_withdraw(advertiser, ((const struct listing *)map_value(entry))->ad);
    }
    send_withdrawals(advertiser, dialer_channel(advertiser->dialer));
    dialer_free(TAKE(advertiser->dialer));
}

void advertiser_watch(const struct advertiser *advertiser, const char *type)
{
    AUTO(classad) *header = message_header("watch-ads");

    classad_set_string(header, "Type", type);
    channel_send(advertiser_channel(advertiser), header, NULL);
}
