/* step_resources.c - how much of a machine a job asks for. */
#include <inttypes.h>
#include <string.h>

#include "lib/classad/references.h"
#include "lib/submit/steps.h"
#include "lib/submit/values.h"

/* Attributes that a request may name though the job has none of them when it is submitted. */
#define LATER_ATTRIBUTES                                                                           \
    "Cpus Memory Disk GPUs TotalCpus TotalMemory TotalDisk TotalGPUs TotalSlotCpus "               \
    "TotalSlotMemory TotalSlotDisk TotalSlotGPUs DetectedCpus DetectedMemory MemoryUsage "         \
    "ResidentSetSize JobVMMemory ProcId ClusterId JobStatus QDate CpusUsage LastHoldReasonCode "   \
    "NumHolds NumShadowStarts JobRunCount CpusProvisioned MemoryProvisioned DiskProvisioned "      \
    "AvailableGPUs"

struct resource {
    const char *command;
    const char *attribute;
    int64_t unit_bytes; /* 0 for a count */
    const char *unit;
    const char *largest; /* in the schedd's grant */
    const char *example;
    const char *retry_command;
};

static const struct resource cpus = {
    .command = "request_cpus",
    .attribute = "RequestCpus",
    .unit = "cores",
    .largest = "LargestCpus",
    .example = "a number such as 4",
};

static const struct resource gpus = {
    .command = "request_gpus",
    .attribute = "RequestGPUs",
    .unit = "GPUs",
    .largest = "LargestGPUs",
    .example = "a number such as 1",
};

static const struct resource memory = {
    .command = "request_memory",
    .attribute = "RequestMemory",
    .unit_bytes = MIB,
    .unit = "MB",
    .largest = "LargestMemory",
    .example = "a size such as 1024 (MB) or 2GB",
    .retry_command = "retry_request_memory",
};

static const struct resource disk = {
    .command = "request_disk",
    .attribute = "RequestDisk",
    .unit_bytes = KIB,
    .unit = "KB",
    .largest = "LargestDisk",
    .example = "a size such as 1024 (KB) or 2GB",
    .retry_command = "retry_request_disk",
};

/* A name that the request may read from the job, and that neither jobs nor slots have; or NULL. */
static const char *unknown_name(struct draft *draft, const struct references *references)
{
    MAP_FOREACH(entry, &references->own) {
        const char *name = map_key(entry);

        if (draft_lookup(draft, name) == NULL && !word_is_among(name, LATER_ATTRIBUTES)) {
            return name;
        }
    }
    return NULL;
}

/* For a request that has no value yet, which is in order if a slot can give it one. */
static void judge_open_request(struct draft *draft, const struct resource *resource,
                               const struct setting *setting, bool is_error)
{
    const struct expr *request = draft_lookup(draft, resource->attribute);
    AUTO_REFERENCES references = REFERENCES_EMPTY;

    if (request == NULL) {
        return;
    }
    references_add_expr(&references, request, draft->ad);

    const char *name = unknown_name(draft, &references);

    if (name != NULL && text_equal_nocase(name, setting->text)) {
        draft_refuse(draft, setting,
                     "this word is no attribute of the job, so the job would never start; "
                     "write %s, or TARGET.%s for an attribute of the slot",
                     resource->example, name);
    } else if (name != NULL) {
        draft_warn(draft, setting,
                   "%s is no attribute of the job, so the job may never start; set it, or write "
                   "$(%s) for a macro or TARGET.%s for an attribute of the slot",
                   name, name, name);
    } else if (is_error && map_count(&references.target) == 0) {
        draft_warn(draft, setting, "this evaluates to error, so the job will stay idle; write %s",
                   resource->example);
    }
}

static void warn_of_size(struct draft *draft, const struct setting *setting, double amount,
                         int64_t largest, const char *unit)
{
    draft_warn(draft, setting,
               "the job asks for %.0f %s, but the largest machine in the pool has %" PRId64
               " %s, so it will stay idle; ask for less",
               amount, unit, largest, unit);
}

/* Refuses a request that no slot could ever be compared with, and warns of one too large. */
static void judge_request(struct draft *draft, const struct resource *resource,
                          const struct setting *setting)
{
    const struct value value = classad_evaluate(draft->ad, resource->attribute, NULL);
    const int64_t largest = classad_integer(draft->grant, resource->largest, -1);
    double amount = 0;

    if (value.type == VALUE_UNDEFINED || value.type == VALUE_ERROR) {
        judge_open_request(draft, resource, setting, value.type == VALUE_ERROR);
    } else if (value.type == VALUE_BOOLEAN || !value_to_real(value, &amount)) {
        draft_refuse(draft, setting,
                     "this is not a number, so the job would never start; write %s, with no quotes",
                     resource->example);
    } else if (amount < 0) {
        draft_refuse(draft, setting, "a request cannot be negative; write %s", resource->example);
    } else if (largest >= 0 && amount > (double)largest) {
        warn_of_size(draft, setting, amount, largest, resource->unit);
    }
}

static void check_units(struct draft *draft, const struct resource *resource,
                        const struct setting *setting)
{
    const char *policy = draft_knob(draft, "SUBMIT_REQUEST_MISSING_UNITS");
    const bool is_default = text_equal(setting->name, setting->command->knob);

    if (policy != NULL && !is_default && strpbrk(setting->text, "bBkKmMgGtTpP") == NULL) {
        (text_equal_nocase(policy, "error") ? draft_refuse : draft_warn)(
            draft, setting, "this site wants a unit (SUBMIT_REQUEST_MISSING_UNITS); write %s%s",
            setting->text, resource->unit);
    }
}

static void set_amount(struct draft *draft, const struct resource *resource,
                       const struct setting *setting)
{
    struct error error;
    int64_t amount = 0;

    if (resource->unit_bytes > 0 && size_parse(setting->text, resource->unit_bytes, &amount)) {
        check_units(draft, resource, setting);
        draft_set_integer(draft, resource->attribute, amount);
        return;
    }

    const struct expr *expr = draft_parse(draft, setting->text, &error);

    if (expr == NULL) {
        draft_refuse(draft, setting, "this is neither an amount nor an expression; write %s%s",
                     resource->example, strchr(setting->text, ',') ? ", with no comma" : "");
    } else if (!text_equal_nocase(setting->text, "undefined")) {
        draft_set(draft, resource->attribute, expr);
    }
}

static void set_request(struct draft *draft, const struct resource *resource)
{
    const struct setting *setting = draft_setting(draft, resource->command);
    const struct setting *custom = map_get(&draft->customs, resource->attribute);
    const char *knob = setting != NULL ? setting->command->knob : NULL;
    const bool is_default = knob != NULL && text_equal(setting->name, knob);

    if (custom != NULL) {
        (void)draft_lookup(draft, resource->attribute);
        judge_request(draft, resource, custom);
    } else if (is_default && draft->universe == UNIVERSE_VM && resource == &memory) {
        draft_set_formula(draft, resource->attribute, "MY.JobVMMemory");
    } else if (setting != NULL && !(is_default && draft->universe == UNIVERSE_GRID)) {
        set_amount(draft, resource, setting);
        judge_request(draft, resource, setting);
    }
}

/* The larger requests to try in turn, as the list RetryRequestMemory or RetryRequestDisk. */
static void set_retry_amounts(struct draft *draft, const struct resource *resource)
{
    const struct setting *setting = draft_setting(draft, resource->retry_command);
    AUTO_STRINGS items = { 0 };
    AUTO_BUFFER list = { 0 };
    int64_t previous = 0;

    if (setting == NULL) {
        return;
    }
    split_at_commas(setting->text, &items);
    buffer_add_char(&list, '{');
    ARRAY_FOREACH(item, &items) {
        int64_t amount = 0;

        if (!size_parse(*item, resource->unit_bytes, &amount) || amount <= previous) {
            draft_refuse(draft, setting, "write sizes that grow, such as 2GB, 4GB");
        }
        buffer_printf(&list, "%s%" PRId64, previous > 0 ? "," : "", amount);
        previous = amount;
    }
    buffer_add_char(&list, '}');
    draft_set_formula(draft, setting->attribute, buffer_text(&list));
}

/* A size in MiB, or else an expression. */
static void set_memory_figure(struct draft *draft, const char *command)
{
    struct setting *setting = draft_setting(draft, command);
    int64_t size_mib = 0;

    if (setting != NULL && size_parse(setting->text, MIB, &size_mib)) {
        draft_set_integer(draft, setting->attribute, size_mib);
    } else if (setting != NULL) {
        parse_expression(draft, setting);
    }
}

/* A job that names no memory is not to be held for a guess that was not its own. */
static void set_default_retries(struct draft *draft)
{
    const struct setting *request = draft_setting(draft, memory.command);

    if (request != NULL && text_equal(request->name, request->command->knob) &&
        !map_get(&draft->customs, memory.attribute) && !draft_is_local(draft) &&
        !draft_lookup(draft, "RetryRequestMemory") &&
        !draft_lookup(draft, "RetryRequestMemoryIncrease") &&
        !draft_lookup(draft, "RetryRequestMemoryMax")) {
        draft_set_formula(draft, "RetryRequestMemoryIncrease", "RequestMemory * 4");
        draft_set_formula(draft, "RetryRequestMemoryMax", "TARGET.LargestMemory");
    }
}

void step_cpus(struct draft *draft)
{
    set_request(draft, &cpus);
}

void step_memory(struct draft *draft)
{
    set_request(draft, &memory);
    set_retry_amounts(draft, &memory);
    set_memory_figure(draft, "retry_request_memory_increase");
    set_memory_figure(draft, "retry_request_memory_max");
    set_default_retries(draft);
}

void step_disk(struct draft *draft)
{
    set_request(draft, &disk);
    set_retry_amounts(draft, &disk);
}

/* require_gpus, and a clause for each limit on a property that it does not mention itself. */
static void set_gpu_constraint(struct draft *draft)
{
    static const struct {
        const char *limit;
        const char *property;
        const char *comparison;
    } limits[] = {
        { "GPUsMinCapability", "Capability", ">=" },
        { "GPUsMaxCapability", "Capability", "<=" },
        { "GPUsMinMemory", "GlobalMemoryMb", ">=" },
        { "GPUsMinRuntime", "MaxSupportedVersion", ">=" },
    };
    const struct expr *own = setting_expression(draft, draft_setting(draft, "require_gpus"));
    AUTO_REFERENCES mentioned = REFERENCES_EMPTY;
    AUTO_BUFFER clauses = { 0 };
    AUTO_BUFFER whole = { 0 };

    if (own != NULL) {
        references_add_expr(&mentioned, own, NULL);
        expr_print(own, SYNTAX_OLD, &whole);
    }
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        if (draft_lookup(draft, limits[i].limit) && !map_get(&mentioned.own, limits[i].property)) {
            buffer_printf(&clauses, "%s%s %s %s", own != NULL || clauses.length > 0 ? " && " : "",
                          limits[i].property, limits[i].comparison, limits[i].limit);
        }
    }
    if (own != NULL && clauses.length > 0 && strpbrk(buffer_text(&whole), "|?") != NULL) {
        buffer_truncate(&whole, 0);
        add_enclosed(&whole, own);
    }
    buffer_add_text(&whole, buffer_text(&clauses));
    if (whole.length > 0) {
        draft_set_formula(draft, "RequireGPUs", buffer_text(&whole));
    }
}

void step_gpus(struct draft *draft)
{
    static const struct {
        const char *command;
        command_parse_fn *parse;
    } limits[] = {
        { "gpus_minimum_capability", parse_expression },
        { "gpus_maximum_capability", parse_expression },
        { "gpus_minimum_runtime", parse_cuda_version },
    };

    set_request(draft, &gpus);
    if (draft_lookup(draft, gpus.attribute) == NULL) {
        return;
    }
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        struct setting *setting = draft_setting(draft, limits[i].command);

        if (setting != NULL) {
            limits[i].parse(draft, setting);
        }
    }
    set_memory_figure(draft, "gpus_minimum_memory");
    set_gpu_constraint(draft);
}

/* `offered` are the pool's custom resources. */
static void judge_custom_request(struct draft *draft, const struct setting *setting,
                                 const char *tag, const char *offered)
{
    AUTO_FREE char *largest_name = xasprintf("Largest%s", tag);
    const int64_t largest = classad_integer(draft->grant, largest_name, 0);
    const double amount = classad_real(draft->ad, setting->attribute, 0);
    struct suggestion suggestion = { .word = tag };
    AUTO_STRINGS names = { 0 };

    if (word_is_among(tag, offered)) {
        if (amount > (double)largest) {
            warn_of_size(draft, setting, amount, largest, tag);
        }
        return;
    }
    text_split(offered, " ", &names);
    ARRAY_FOREACH(name, &names) {
        suggestion_offer(&suggestion, *name);
    }
    if (amount > 0) {
        draft_warn(
            draft, setting,
            "no machine in the pool has a resource named %s, so the job will stay idle; %s%s%s",
            tag, suggestion.best ? "did you mean request_" : "remove this line",
            suggestion.best ?: "", suggestion.best ? "?" : "");
    }
}

/* The standard request that this name may be a slip for, or NULL. */
static const char *standard_near(const char *tag)
{
    static const struct resource *const known[] = { &cpus, &gpus, &memory, &disk };
    struct suggestion suggestion = { .word = tag };

    for (size_t i = 0; i < COUNT_OF(known); i++) {
        suggestion_offer(&suggestion, known[i]->command + strlen("request_"));
    }
    return word_is_among(tag, "mem ram") ? "memory" : suggestion.best;
}

void parse_custom_request(struct draft *draft, struct setting *setting)
{
    const char *tag = setting->name + strlen("request_");
    const char *offered = classad_string(draft->grant, "CustomResources", NULL);
    const char *standard = offered && word_is_among(tag, offered) ? NULL : standard_near(tag);
    int64_t amount = 0;

    if (strlen(tag) < 2 || *tag == '_' || word_is_among(tag, "cpu gpu gpu_memory gpus_memory")) {
        const char *meant = strchr(tag, '_') > tag ? "gpus_minimum_memory" : setting->name;

        draft_warn(draft, setting,
                   "this is not a submit command, and is not used; did you mean %s%s?", meant,
                   meant == setting->name ? "s" : "");
        return;
    }
    if (standard != NULL) {
        draft_warn(draft, setting,
                   "this asks for a resource named %s, and the job will wait for a machine that "
                   "has one; did you mean request_%s?",
                   tag, standard);
    }
    if (standard != NULL && size_parse(setting->text, MIB, &amount)) {
        draft_set_integer(draft, setting->attribute, amount);
    } else if (!text_equal_nocase(setting->text, "undefined")) {
        parse_expression(draft, setting);
    }
    if (standard == NULL && offered != NULL && draft->site.matches_custom_resources) {
        judge_custom_request(draft, setting, tag, offered);
    }
}
