/* certificate.h - the one thing that Kuntur reads of an X.509 proxy. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* When the first of the PEM certificates among these bytes expires, in seconds since 1970;
 * INT64_MAX if there is none. */
int64_t certificate_expiry_s(const void *bytes, size_t length);
