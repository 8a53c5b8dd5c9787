/* configured.h - a configuration from a text, for the startd's tests. */
#pragma once

#include "lib/config/internal.h"
#include "lib/macro/reader.h"
#include "tests/unit/testing.h"

static inline struct config *config_from(const char *text)
{
    struct config *config = config_new(&(struct config_request){ .is_quiet = true });
    struct error error;

    if (macro_read_text(config->macros, text, "f", &error) < 0) {
        fail_msg("%s", error.message);
    }
    config->is_loaded = true;
    return config;
}
