#include "daemons/startd/tally.h"

enum {
    MINUTE_MS = 60 * 1000
};

void tally_count(struct tally *tally, int64_t now_ms)
{
    const int64_t minute = now_ms / MINUTE_MS;
    const int64_t place = minute % RECENT_MINUTES;

    if (tally->recent[place].minute != minute) {
        tally->recent[place].minute = minute;
        tally->recent[place].count = 0;
    }
    tally->recent[place].count++;
    tally->total++;
}

void tally_show(const struct tally *tally, const char *name, int64_t now_ms, struct classad *ad)
{
    AUTO_FREE char *recent_name = xasprintf("Recent%s", name);
    int64_t recent = 0;

    for (size_t i = 0; i < RECENT_MINUTES; i++) {
        if (now_ms / MINUTE_MS - tally->recent[i].minute < RECENT_MINUTES) {
            recent += tally->recent[i].count;
        }
    }
    classad_set_integer(ad, name, tally->total);
    classad_set_integer(ad, recent_name, recent);
}
