/* latches.h - STARTD_LATCH_EXPRS: how long an attribute of a slot has had its value. Pure.
 *
 * For an attribute X whose value is a number or a boolean, XValue is that value as an integer, and
 * XTime is when it last changed. */
#pragma once

#include "lib/base/array.h"
#include "lib/classad/classad.h"

/* `*shown` is what the last call put into the slot's ad, at first NULL; the caller owns it. `job`
 * may be NULL. True if the ad has changed. */
bool latches_update(const struct strings *names, struct classad *slot, const struct classad *job,
                    int64_t now_s, struct classad **shown);
