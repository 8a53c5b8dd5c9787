/* bearer.h - the token that a URL such as NAME+https://host/path asks for. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/error.h"

/* Adds the token from $_CONDOR_CREDS/NAME.use, or nothing if the URL names none. */
int bearer_token_for(const char *url, struct buffer *token, struct error *error);
