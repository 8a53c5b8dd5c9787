/* mail.h - answers the notice "mail" by handing a message to the host's mail program, in a thread.
 */
#pragma once

#include "lib/daemon/channel.h"

/* Sets the commands and their context, which last as long as the process. So must the channel. */
void mailer_equip(struct channel_owner *owner);
