#include "lib/daemon/crowd.h"

#include <errno.h>

#include "lib/base/clock.h"
#include "lib/daemon/listener.h"
#include "lib/daemon/log.h"
#include "lib/daemon/party.h"

#define STRANGERS "a caller who has not yet shown a token"

enum {
    WARNING_INTERVAL_MS = 60 * 1000
};

/* One user's connections, the oldest first. */
struct company {
    struct crowd *crowd;
    TAILQ_HEAD(seats, seat) seats;
    size_t count;
    struct party *party; /* NULL for strangers, who can send no message */
    int64_t quiet_until_ms;
};

void crowd_seat(struct crowd *crowd, struct seat *seat, dismiss_fn *dismiss, void *holder,
                const char *user)
{
    struct company *company = map_get(&crowd->users, user ?: STRANGERS);

    if (company == NULL) {
        company = NEW(struct company);
        company->crowd = crowd;
        company->party = user ? party_new() : NULL;
        TAILQ_INIT(&company->seats);
        map_put(&crowd->users, user ?: STRANGERS, company);
    }
    *seat = (struct seat){ .company = company, .dismiss = dismiss, .holder = holder };
    TAILQ_INSERT_TAIL(&company->seats, seat, row);
    company->count++;
    crowd->count++;
}

static void dismiss_channel(void *channel, const struct error *why)
{
    channel_dismiss(channel, why);
}

void crowd_enter(struct crowd *crowd, struct seat *seat, struct channel *channel, const char *user)
{
    crowd_seat(crowd, seat, dismiss_channel, channel, user);
    channel_join(channel, seat->company->party);
}

void crowd_leave(struct seat *seat)
{
    struct company *company = TAKE(seat->company);

    if (company != NULL) {
        TAILQ_REMOVE(&company->seats, seat, row);
        company->count--;
        company->crowd->count--;
    }
}

static const struct map_entry *find_largest(const struct crowd *crowd)
{
    const struct map_entry *largest = NULL;
    size_t most = 0;

    MAP_FOREACH(entry, &crowd->users) {
        const struct company *company = map_value(entry);

        if (company->count > most) {
            most = company->count;
            largest = entry;
        }
    }
    return largest;
}

/* A user's newest has done least, and comes back. A stranger's oldest is least likely to be honest.
 */
void crowd_thin(struct crowd *crowd)
{
    const size_t capacity = listener_capacity();
    struct error why;

    if (crowd->count <= capacity) {
        return;
    }

    const struct map_entry *largest = find_largest(crowd);
    struct company *company = map_value(largest);
    const struct seat *seat =
        company->party ? TAILQ_LAST(&company->seats, seats) : TAILQ_FIRST(&company->seats);

    error_format(&why, EAGAIN, "it has room for %zu connections, and %s holds %zu", capacity,
                 map_key(largest), company->count);
    if (clock_steady_ms() >= company->quiet_until_ms) {
        company->quiet_until_ms = clock_steady_ms() + WARNING_INTERVAL_MS;
        log_warning("this daemon turns connections away: %s", why.message);
    }
    seat->dismiss(seat->holder, &why);
}
