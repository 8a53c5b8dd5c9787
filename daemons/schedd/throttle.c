#include "daemons/schedd/throttle.h"

#include <sys/queue.h>

#include "lib/base/memory.h"

struct user {
    struct throttle *throttle;
    char *name;
    int64_t granted_count;
    uint64_t served; /* by the throttle's clock */
    TAILQ_HEAD(, turn) waiting;
};

struct turn {
    struct user *user;
    void *context;
    bool is_granted;
    TAILQ_ENTRY(turn) line;
};

struct turn *throttle_ask(struct throttle *throttle, const char *name, void *context)
{
    struct user *user = map_get(&throttle->users, name);
    struct turn *turn = NEW(struct turn);

    if (user == NULL) {
        user = NEW(struct user);
        *user = (struct user){ throttle, xstrdup(name), .served = throttle->clock };
        TAILQ_INIT(&user->waiting);
        map_put(&throttle->users, name, user);
    }
    *turn = (struct turn){ .user = user, .context = context };
    TAILQ_INSERT_TAIL(&user->waiting, turn, line);
    return turn;
}

static bool comes_before(const struct user *a, const struct user *b)
{
    return a->granted_count != b->granted_count ? a->granted_count < b->granted_count
                                                : a->served < b->served;
}

void *throttle_next(struct throttle *throttle, int64_t limit)
{
    struct user *best = NULL;

    if (limit > 0 && throttle->granted_count >= limit) {
        return NULL;
    }
    MAP_FOREACH(entry, &throttle->users) {
        struct user *user = map_value(entry);

        if (!TAILQ_EMPTY(&user->waiting) && (best == NULL || comes_before(user, best))) {
            best = user;
        }
    }
    if (best == NULL) {
        return NULL;
    }

    struct turn *turn = TAILQ_FIRST(&best->waiting);

    TAILQ_REMOVE(&best->waiting, turn, line);
    turn->is_granted = true;
    best->granted_count++;
    best->served = ++throttle->clock + 1; /* behind anyone who comes before the next grant */
    throttle->granted_count++;
    return turn->context;
}

void turn_free(struct turn *turn)
{
    if (turn == NULL) {
        return;
    }

    struct user *user = turn->user;

    if (turn->is_granted) {
        user->granted_count--;
        user->throttle->granted_count--;
    } else {
        TAILQ_REMOVE(&user->waiting, turn, line);
    }
    free(turn);
    if (user->granted_count == 0 && TAILQ_EMPTY(&user->waiting)) {
        map_remove(&user->throttle->users, user->name);
        free(user->name);
        free(user);
    }
}

bool turn_is_granted(const struct turn *turn)
{
    return turn->is_granted;
}
