/* Reads any bytes as a configuration file, and checks it. */
#include <stdint.h>

#include "lib/config/internal.h"
#include "lib/macro/reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void accept_finding(enum config_severity severity, const char *message, void *context)
{
    (void)severity, (void)context;
    ASSERT(*message != '\0');
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct config_request request = { .subsystem = "SCHEDD",
                                            .local_name = "two",
                                            .is_quiet = true };
    AUTO(config) *config = config_new(&request);
    AUTO(lines) *lines = lines_open_text((const char *)data, size, "input");
    struct error error;

    config->dialect.is_sealed = true;
    if (macro_read(config->macros, lines, &error) == 0) {
        config->is_loaded = true;
        (void)config_check(config, accept_finding, NULL);
        ASSERT(config_integer(config, "UPDATE_INTERVAL") >= 1);
    }
    return 0;
}
