/* condor_gpu_discovery - lists this machine's GPUs, in the form that the startd reads. */
#include <stdio.h>
#include <unistd.h>

#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "tools/condor_gpu_discovery/listing.h"

enum {
    MOST_REPEATS = 128
};

struct settings {
    struct listing listing;
    unsigned details;
    const char *simulation; /* may be NULL */
    bool monitors;
    bool ignored;
};

static int add_detail(struct option_use *use, struct error *error)
{
    const char *name = use->row->name;

    (void)error;
    ((struct settings *)use->target)->details |= text_equal(name, "dynamic") ? DETAIL_DYNAMIC
                                                 : text_equal(name, "extra")
                                                     ? DETAIL_BASIC | DETAIL_EXTRA
                                                     : DETAIL_BASIC;
    return 0;
}

static int choose_naming(struct option_use *use, struct error *error)
{
    const char *name = use->row->name;

    (void)error;
    *(enum naming *)use->target = text_equal(name, "uuid")       ? NAMING_UUID
                                  : text_equal(name, "by-index") ? NAMING_INDEX
                                                                 : NAMING_SHORT_UUID;
    return 0;
}

static int clear_flag(struct option_use *use, struct error *error)
{
    (void)error;
    *(bool *)use->target = false;
    return 0;
}

static int set_name(struct option_use *use, struct error *error)
{
    *(const char **)use->target = use->value;
    return classad_is_plain_name(use->value)
               ? 0
               : error_set(error, "-%s needs a name of letters and digits", use->row->name);
}

/* The count may be left out. */
static int set_repeats(struct option_use *use, struct error *error)
{
    struct listing *listing = use->target;
    const char *count = *use->rest != NULL && **use->rest != '-' ? *use->rest++ : NULL;

    listing->divides_memory = text_equal(use->row->name, "divide");
    if (count == NULL) {
        listing->repeats = listing->repeats > 1 ? listing->repeats : 2;
    } else if (!text_to_integer(count, 1, MOST_REPEATS, &listing->repeats)) {
        return error_set(error, "-%s takes a number from 1 to %d", use->row->name, MOST_REPEATS);
    }
    return 0;
}

static int choose_device(struct option_use *use, struct error *error)
{
    int64_t index = 0;

    if (!text_to_integer(use->value, 0, INT32_MAX, &index)) {
        return error_set(error, "-device takes the number of a GPU, counted from 0");
    }
    ARRAY_PUSH(&((struct listing *)use->target)->chosen, index);
    return 0;
}

static int set_simulation(struct option_use *use, struct error *error)
{
    (void)error;
    *(const char **)use->target = use->modifiers;
    return 0;
}

#define AT(member) .field = offsetof(struct settings, member)
#define FLAG(member) .apply = option_set_flag, AT(member)

static const struct option_row options[] = {
    { "properties", 1, .apply = add_detail, .help = "show each GPU's model, memory and driver" },
    { "extra", 1, .apply = add_detail, .help = "show those, and its clock and cores" },
    { "dynamic", 2, .apply = add_detail, .help = "show its temperature, fan, power and errors" },
    { "nested", 2, .apply = clear_flag, AT(listing.is_flat),
      .help = "as nested ads (the default)" },
    { "not-nested", 2, FLAG(listing.is_flat), .help = "as attributes with a prefix" },
    { "mixed", 2, FLAG(listing.is_mixed), .help = "show nothing as common to all GPUs" },
    { "prefix", 3, .value = "NAME", .apply = set_name, AT(listing.prefix),
      .help = "in place of CUDA" },
    { "tag", 1, .value = "NAME", .apply = set_name, AT(listing.tag),
      .help = "in place of GPUs, in DetectedGPUs" },
    { "short-uuid", 2, .apply = choose_naming, AT(listing.naming),
      .help = "name each by the start of its UUID (the default)" },
    { "uuid", 1, .apply = choose_naming, AT(listing.naming),
      .help = "name each by its whole UUID" },
    { "by-index", 1, .apply = choose_naming, AT(listing.naming),
      .help = "name them CUDA0, CUDA1..." },
    { "device", 2, .value = "INDEX", .apply = choose_device, AT(listing),
      .help = "show only this one; may be repeated" },
    { "repeat", 1, .apply = set_repeats, AT(listing),
      .help = "list each twice, or as often as the next word says" },
    { "divide", 3, .apply = set_repeats, AT(listing), .help = "the same, and divide its memory" },
    { "packed", 2, FLAG(listing.is_packed), .help = "put the repeats of a GPU side by side" },
    { "config", 3, FLAG(listing.is_config), .help = "write configuration, in place of an ad" },
    { "cron", 2, FLAG(listing.omits_detected), .help = "leave out DetectedGPUs" },
    { "monitor", 2, FLAG(monitors), .help = "print each GPU's use every second" },
    { "simulate", 2, .has_modifiers = true, .apply = set_simulation, AT(simulation),
      .help = "make GPUs up: -simulate:MODEL,COUNT" },
    { "cuda", 0, FLAG(ignored), .help = "look only for NVIDIA's, as it always does" },
    { "hip", 0, .apply = option_refuse },
    { "opencl", 1, .apply = option_refuse },
    { "nvcuda", 2, .apply = option_refuse },
    { "cudart", 5, .apply = option_refuse },
    { "dirty-environment", 3, .apply = option_refuse },
    { "diagnostic", 3, .apply = option_refuse },
    { "verbose", 4, .apply = option_refuse },
    { 0 },
};

static int find(const struct settings *settings, unsigned details, struct gpus *gpus,
                struct error *error)
{
    return settings->simulation ? gpus_simulate(gpus, settings->simulation, details, error)
                                : gpus_discover(gpus, details, error);
}

/* Until nobody reads it, or there is nothing to watch. */
static int monitor(const struct settings *settings, struct error *error)
{
    while (true) {
        AUTO_GPUS gpus = { 0 };

        if (find(settings, DETAIL_USAGE, &gpus, error) < 0) {
            return -1;
        }
        listing_print_samples(&gpus);
        if (gpus.count == 0 || fflush(stdout) != 0) {
            return 0;
        }
        (void)sleep(1);
    }
}

int main(int argc, char **argv)
{
    struct settings settings = { .listing = { .tag = "GPUs", .prefix = "CUDA", .repeats = 1 } };
    const struct option_group groups[] = { { options, &settings }, { 0 } };
    const struct command_line line = {
        .usage = "[OPTION]...",
        .summary = "Lists this machine's NVIDIA GPUs, as attributes for the startd.",
        .groups = groups,
    };
    AUTO_GPUS gpus = { 0 };
    struct error error;
    int status = options_parse(&line, argv, &error);

    (void)argc;
    if (status == 0 && settings.monitors) {
        status = monitor(&settings, &error);
    } else if (status == 0 && (status = find(&settings, settings.details, &gpus, &error)) == 0) {
        listing_print(&settings.listing, &gpus);
    }
    ARRAY_RELEASE(&settings.listing.chosen);
    return status < 0 ? tool_fail(&error) : tool_finish(EXIT_SUCCESS);
}
