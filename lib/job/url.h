/* url.h - the parts of a URL that choosing a plug-in, and telling of its failure, need. */
#pragma once

#include "lib/base/memory.h"

/* The length of the scheme if `text` is a URL, or else 0. */
size_t url_scheme_length(const char *text);

/* The scheme in lower case, without any credential's name: "https" for "box+HTTPS://a/b". NULL if
 * the text is no URL. The caller frees it. */
char *url_method(const char *url);

/* `text` with that URL's user part and query, where its secrets are, written as "...". The caller
 * frees it. */
NEVER_NULL char *url_hide_secrets(const char *url, const char *text);
