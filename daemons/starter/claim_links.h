/* claim_links.h - how the parts of a starter reach beyond it. The starter keeps these up to date.
 */
#pragma once

#include "lib/daemon/dialer.h"

struct claim_links {
    struct channel *startd;
    struct dialer *shadow;
    struct token *token;
    char *schedd_address;
};
