/* pretence.h - for reading a description with no schedd to ask. */
#pragma once

#include "lib/classad/classad.h"
#include "lib/config/config.h"

/* What a schedd with this configuration would answer for its first cluster. The caller owns it. */
struct classad *submit_pretend_grant(struct config *config);
