/* recovery.h - building the schedd's state from its store. Every start is a recovery. */
#pragma once

#include "daemons/schedd/schedd.h"

int recover(struct schedd *schedd, struct error *error);
