/* Reads any bytes as a submit description, for a dry run and for a real submit. Every job that
 * comes of it survives the wire. */
#include <stdint.h>

#include "lib/classad/codec.h"
#include "lib/submit/submit.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct classad *begin(void *context, struct error *error)
{
    struct classad *grant = classad_new();

    (void)context, (void)error;
    classad_set_integer(grant, "ClusterId", 7);
    classad_set_integer(grant, "LargestMemory", 4096);
    classad_set_string(grant, "Owner", "ana");
    classad_set_string(grant, "ExtendedSubmitCommands",
                       "Long = true\nSite = \"text\"\nFruit = \"a,b\"\nData = \"filename\"\n"
                       "Seats = 0\nBias = -1\nWhen = a + b\njobset = error\n");
    return grant;
}

static int add_job(const struct classad *job, int32_t proc, void *context, struct error *error)
{
    AUTO_BUFFER bytes = { 0 };

    (void)context;
    classad_encode(job, proc == 0 ? CLASSAD_WHOLE : CLASSAD_OWN, &bytes);

    const char *cursor = bytes.data;
    AUTO(classad) *received = classad_decode(&cursor, bytes.data + bytes.length, error);

    ASSERT(received != NULL && classad_lookup(job, "Requirements") != NULL);
    return 0;
}

static void warn(const char *message, void *context)
{
    (void)context;
    ASSERT(*message != '\0');
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct submit_hooks hooks = { begin, add_job, warn };
    static struct config *config;
    struct error error;

    if (config == NULL) {
        setenv("CONDOR_CONFIG", "ONLY_ENV", 1);
        config = config_load(&(struct config_request){ 0 }, &error);
        ASSERT(config != NULL);
    }
    for (int is_dry_run = 0; is_dry_run <= 1; is_dry_run++) {
        const struct submit_request request = { .config = config,
                                                .hooks = &hooks,
                                                .most_jobs = 20,
                                                .is_dry_run = is_dry_run,
                                                .is_sealed = true };
        AUTO(lines) *lines = lines_open_text((const char *)data, size, "input");

        error.message[0] = '\0';
        ASSERT(submit_read(&request, lines, &error) >= 0 || error.message[0] != '\0');
    }
    return 0;
}
