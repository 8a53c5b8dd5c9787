/* mail_address.h - the addresses in a job's NotifyUser. */
#pragma once

#include <stdbool.h>

#include "lib/base/text.h"

#define MAIL_ADDRESS_SEPARATORS LIST_SEPARATORS ";<>\""

/* False for all that a mail program would take for an option, a file, a command or a header. */
bool mail_address_is_usable(const char *text);
