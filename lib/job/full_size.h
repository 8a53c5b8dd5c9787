/* full_size.h - a slot as it would be with no job on it. */
#pragma once

#include "lib/classad/classad.h"

/* The caller owns a reference to the result, which inherits from `slot` or is that. */
struct classad *slot_at_full_size(struct classad *slot);
