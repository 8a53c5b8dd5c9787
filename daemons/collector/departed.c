#include "daemons/collector/departed.h"

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

enum {
    REMEMBERED_MS = 2 * 60 * 1000
};

struct departure {
    struct classad *ad;
    int64_t when_ms;
};

static const char *schedd_name(const struct classad *ad)
{
    return text_equal_nocase(classad_string(ad, "MyType", ""), "Scheduler")
               ? classad_string(ad, "Name", NULL)
               : NULL;
}

void departed_forget(struct departed *departed, const struct classad *ad)
{
    const char *name = departed->by_name.first ? schedd_name(ad) : NULL;
    AUTO_FREE struct departure *departure = name ? map_remove(&departed->by_name, name) : NULL;

    if (departure != NULL) {
        classad_unref(departure->ad);
    }
}

static void forget_old(struct departed *departed)
{
    MAP_FOREACH(entry, &departed->by_name) {
        const struct departure *departure = map_value(entry);

        if (clock_steady_ms() - departure->when_ms < REMEMBERED_MS) {
            break;
        }
        departed_forget(departed, departure->ad);
    }
}

void departed_note(struct departed *departed, const struct classad *ad)
{
    if (schedd_name(ad) == NULL) {
        return;
    }

    struct departure *departure = NEW(struct departure);

    *departure = (struct departure){ classad_flatten(ad), clock_steady_ms() };
    forget_old(departed);
    departed_forget(departed, ad);
    map_put(&departed->by_name, schedd_name(ad), departure);
}

void departed_list(struct departed *departed, struct ad_list *ads)
{
    forget_old(departed);
    MAP_FOREACH(entry, &departed->by_name) {
        ARRAY_PUSH(ads, classad_ref(((struct departure *)map_value(entry))->ad));
    }
}
