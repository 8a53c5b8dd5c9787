/* scribe.h - answers a journal's notices "append", "sync" and "rotate", by writing event logs in
 * threads, with this process's rights. */
#pragma once

#include "lib/daemon/channel.h"

/* Sets the commands and their context, which last as long as the process. So must the channel. */
void scribe_equip(struct channel_owner *owner);
