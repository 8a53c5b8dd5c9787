/* shadow.h - one claim's representative on the submit side.
 *
 * It holds the connection to the claim's starter, and nothing that the schedd does not hold too, so
 * it can be replaced at any moment. It trusts the execute host with nothing: only the listed
 * attributes of a run's result get past it. */
#pragma once

#include "lib/daemon/warm_parent.h"

void shadow_start(const struct forked *forked);
