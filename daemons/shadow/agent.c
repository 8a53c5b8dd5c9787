#include "daemons/shadow/agent.h"

#include "daemons/shadow/mail.h"
#include "lib/daemon/scribe.h"

struct agent {
    const struct forked *forked;
    struct channel_owner scribe;
    struct channel_owner mailer;
    struct channel *schedd;
};

/* Whatever it has not confirmed, the schedd still has. */
static void on_schedd_closed(struct channel *channel, const struct error *why, void *context)
{
    (void)channel;
    (void)why;
    forked_exit(((const struct agent *)context)->forked, EXIT_SUCCESS);
}

void agent_start(const struct forked *forked)
{
    static const struct command none[] = { { 0 } };
    struct agent *agent = NEW(struct agent);
    const struct channel_owner owner = {
        .commands = none, .context = agent, .closed = on_schedd_closed, .next = &agent->scribe
    };

    agent->forked = forked;
    agent->scribe.next = &agent->mailer;
    scribe_equip(&agent->scribe);
    mailer_equip(&agent->mailer);
    agent->schedd = channel_new_pair(forked->fd, &owner);
}
