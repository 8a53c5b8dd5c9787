/* plugin_call.h - one errand of kuntur_plugins, the child that runs transfer plug-ins for a daemon.
 *
 * The child reads its order from descriptor 0 and answers on descriptor 1, a socket. When that
 * closes, it kills the plug-in. So it leaves nothing behind a parent that dies, and it does not
 * matter who reaps it. docs/protocol.md has the orders. */
#pragma once

#include "lib/classad/classad.h"
#include "lib/daemon/site.h"

struct plugin_call;

/* A failure is an answer with Failure and Errno. */
typedef void plugin_answer_fn(const struct classad *answer, void *context);

/* Adds the site's settings to `order`, which `moves` (encoded ads, or NULL) follow. Calls `done`
 * once, on the loop and never from within this call, and is then freed. */
struct plugin_call *plugin_call_start(const struct site *site, struct classad *order,
                                      const struct buffer *moves, plugin_answer_fn *done,
                                      void *context);

/* Asks the site's plug-ins what they can do. The answer is attributes for a slot's ad, such as
 * HasFileTransferPluginMethods. A plug-in that does not answer is left out, with a line in the log.
 */
struct plugin_call *plugin_call_survey(const struct site *site, plugin_answer_fn *done,
                                       void *context);

/* Has the plug-in killed, and frees the call, which may be NULL. `done` is not called. */
void plugin_call_cancel(struct plugin_call *call);
