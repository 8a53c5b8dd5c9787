/* step_matching.c - Rank, and Requirements: the user's own, and a clause for each thing that the
 * job needs and that those do not mention. */
#include <string.h>

#include "lib/classad/references.h"
#include "lib/job/image.h"
#include "lib/submit/steps.h"
#include "lib/submit/values.h"

#define SAME_FILE_SYSTEM "(TARGET.FileSystemDomain == MY.FileSystemDomain)"

struct requirements {
    struct draft *draft;
    struct buffer text;
    struct references mentioned;
};

/* The expression in a knob: the vanilla universe's own, if this is that and it has one. */
static const struct expr *site_expression(struct draft *draft, const char *vanilla_knob,
                                          const char *knob)
{
    const bool is_vanilla = classad_integer(draft->ad, "JobUniverse", 0) == 5;
    struct setting setting = { .origin.file = "the configuration" };

    setting.name = is_vanilla && draft_knob(draft, vanilla_knob) != NULL ? vanilla_knob : knob;
    setting.text = draft_knob(draft, setting.name);
    return setting.text != NULL ? setting_expression(draft, &setting) : NULL;
}

void step_rank(struct draft *draft)
{
    const struct setting *setting = draft_setting(draft, "rank");
    const struct expr *found = setting != NULL
                                   ? setting_expression(draft, setting)
                                   : site_expression(draft, "DEFAULT_RANK_VANILLA", "DEFAULT_RANK");
    AUTO(expr) *own = found != NULL ? expr_ref(found) : NULL;
    const struct expr *added = site_expression(draft, "APPEND_RANK_VANILLA", "APPEND_RANK");
    AUTO_BUFFER sum = { 0 };

    if (own == NULL || added == NULL) {
        draft_set(draft, "Rank", own != NULL ? own : added);
        return;
    }
    add_enclosed(&sum, own);
    buffer_add_text(&sum, " + ");
    add_enclosed(&sum, added);
    draft_set_formula(draft, "Rank", buffer_text(&sum));
}

static struct buffer *next_clause(struct requirements *requirements)
{
    if (requirements->text.length > 0) {
        buffer_add_text(&requirements->text, " && ");
    }
    return &requirements->text;
}

static void add_clause(struct requirements *requirements, const char *clause)
{
    buffer_add_text(next_clause(requirements), clause);
}

static void add_given(struct requirements *requirements, const struct expr *expr)
{
    if (expr != NULL) {
        add_enclosed(next_clause(requirements), expr);
        references_add_expr(&requirements->mentioned, expr, NULL);
    }
}

/* True if what was given reads any of these attributes of the slot. */
static bool mentions(const struct requirements *requirements, const char *attributes)
{
    MAP_FOREACH(entry, &requirements->mentioned.target) {
        if (word_is_among(map_key(entry), attributes)) {
            return true;
        }
    }
    return false;
}

static void add_same_as_here(struct requirements *requirements, const char *attribute,
                             const char *kin)
{
    const char *value = draft_knob(requirements->draft, attribute);

    if (value != NULL && !mentions(requirements, kin)) {
        struct buffer *out = next_clause(requirements);

        buffer_printf(out, "(TARGET.%s == ", attribute);
        value_print(value_string(value), out);
        buffer_add_char(out, ')');
    }
}

static void add_ability_for(struct requirements *requirements, const char *image)
{
    buffer_printf(next_clause(requirements), "TARGET.%s", image_ability(image));
}

static const char *image_clause(struct draft *draft)
{
    if (draft_boolean(draft, "WantSIF", false)) {
        return "TARGET.HasSIF";
    }
    return draft_boolean(draft, "WantSandboxImage", false) ? "TARGET.HasSandboxImage"
                                                           : "TARGET.HasDockerURL";
}

static void add_platform(struct requirements *requirements)
{
    struct draft *draft = requirements->draft;
    const char *image =
        draft_string(draft, "ContainerImage", draft_string(draft, "SingularityImage", ""));

    if (draft->universe == UNIVERSE_JAVA && draft->request->is_dry_run) {
        add_clause(requirements, "TARGET.HasJava");
        return;
    }
    add_same_as_here(requirements, "Arch", "Arch");
    switch (draft->universe) {
    case UNIVERSE_VM:
        add_clause(requirements,
                   "(TARGET.HasVM =?= true) && (TARGET.VM_Type == MY.JobVMType) && "
                   "(TARGET.VM_AvailNum > 0) && (TARGET.VM_Memory >= MY.JobVMMemory)");
        break;
    case UNIVERSE_DOCKER:
        add_clause(requirements, "TARGET.HasDocker");
        break;
    case UNIVERSE_CONTAINER:
        add_clause(requirements, "TARGET.HasContainer");
        if (image_is_pulled(image) && !draft->request->is_dry_run) {
            add_ability_for(requirements, image);
        } else {
            add_clause(requirements, image_clause(draft));
        }
        break;
    default:
        if (*image != '\0' && !draft->request->is_dry_run && !draft_is_local(draft)) {
            add_ability_for(requirements, image);
        }
        add_same_as_here(requirements, "OpSys",
                         "OpSys OpSysAndVer OpSysLongName OpSysShortName OpSysName OpSysLegacy");
    }
    if (text_equal_nocase(draft_string(draft, "DockerNetworkType", ""), "none") &&
        !draft->request->is_dry_run) {
        add_clause(requirements, "TARGET.HasContainerWithoutNetwork");
    }
}

/* True unless the job has no such request, or asks for a constant that every slot has. */
static bool asks_for_more(struct draft *draft, const char *attribute, double least)
{
    const struct expr *request = draft_lookup(draft, attribute);
    struct value value;
    double amount = 0;

    return request != NULL &&
           !(expr_is_literal(request, &value) &&
             (value.type == VALUE_UNDEFINED || (value_to_real(value, &amount) && amount <= least)));
}

static void add_custom_resource(struct requirements *requirements, const char *attribute)
{
    struct draft *draft = requirements->draft;
    const char *tag = attribute + strlen("Request");
    AUTO_FREE char *constraint = xasprintf("Require%s", tag);

    if (!asks_for_more(draft, attribute, 0) || mentions(requirements, tag)) {
        return;
    }

    const struct value value = classad_evaluate(draft->ad, attribute, NULL);

    if (value.type == VALUE_STRING && *value.string != '\0') {
        buffer_printf(next_clause(requirements), "regexp(%s, TARGET.%s)", attribute, tag);
    } else if (value.type != VALUE_INTEGER && value.type != VALUE_REAL &&
               value.type != VALUE_UNDEFINED) {
        return;
    } else if (draft_lookup(draft, constraint) != NULL) {
        buffer_printf(next_clause(requirements), "(countMatches(MY.%s, TARGET.Available%s) >= %s)",
                      constraint, tag, attribute);
    } else {
        buffer_printf(next_clause(requirements), "(TARGET.%s >= %s)", tag, attribute);
    }
}

/* Any attribute RequestX asks for a resource X. */
static void add_custom_resources(struct requirements *requirements, const struct map *settings)
{
    struct draft *draft = requirements->draft;

    MAP_FOREACH(entry, settings) {
        const char *attribute = ((const struct setting *)map_value(entry))->attribute;
        const char *tag = attribute != NULL ? text_after_nocase(attribute, "Request") : NULL;

        if (tag == NULL || strlen(tag) < 2 || *tag == '_' ||
            word_is_among(tag, "Cpus Memory Disk") ||
            (settings == &draft->commands && map_get(&draft->customs, attribute) != NULL)) {
            continue;
        }
        if (text_equal_nocase(tag, "GPUs") || draft->site.matches_custom_resources) {
            add_custom_resource(requirements, attribute);
        }
    }
}

static void add_resources(struct requirements *requirements)
{
    struct draft *draft = requirements->draft;

    if (asks_for_more(draft, "RequestDisk", 0)) {
        add_clause(requirements, "(TARGET.Disk >= RequestDisk)");
    }
    if (asks_for_more(draft, "RequestMemory", 1)) {
        add_clause(requirements, "(TARGET.Memory >= RequestMemory)");
    }
    if (asks_for_more(draft, "RequestCpus", 1) && !mentions(requirements, "Cpus")) {
        add_clause(requirements, "(TARGET.Cpus >= RequestCpus)");
    }
    add_custom_resources(requirements, &draft->commands);
    add_custom_resources(requirements, &draft->customs);
}

static void add_transfer_abilities(struct draft *draft, struct buffer *out)
{
    AUTO_STRINGS methods = { 0 };

    buffer_add_text(out, draft_lookup(draft, "TransferPlugins") ? "(TARGET.HasJobTransferPlugins"
                                                                : "(TARGET.HasFileTransfer");
    text_split(draft_string(draft, "WantTransferPluginMethods", ""), ",", &methods);
    ARRAY_FOREACH(method, &methods) {
        buffer_add_text(out, " && stringListIMember(");
        value_print(value_string(*method), out);
        buffer_add_text(out, ", TARGET.HasFileTransferPluginMethods)");
    }
    buffer_add_char(out, ')');
}

static void add_access_to_files(struct requirements *requirements)
{
    struct draft *draft = requirements->draft;
    const char *should = draft_string(draft, "ShouldTransferFiles", "");
    const bool names_domain = mentions(requirements, "FileSystemDomain");

    if (draft_is_local(draft)) {
        return;
    }
    if (draft->universe == UNIVERSE_STANDARD) {
        add_clause(requirements, "TARGET.HasRemoteSyscalls");
    } else if (text_equal_nocase(should, "NO")) {
        if (!names_domain) {
            add_clause(requirements, SAME_FILE_SYSTEM);
        }
    } else if (mentions(requirements, "HasFileTransfer HasJobTransferPlugins")) {
        return;
    } else if (names_domain || text_equal_nocase(should, "YES")) {
        add_transfer_abilities(draft, next_clause(requirements));
    } else if (!names_domain) {
        add_clause(requirements, "(" SAME_FILE_SYSTEM " || ");
        add_transfer_abilities(draft, &requirements->text);
        buffer_add_char(&requirements->text, ')');
    }
}

static void add_features(struct requirements *requirements)
{
    static const struct {
        const char *command;
        const char *attribute;
        const char *clause;
        bool needs_slot;
    } features[] = {
        { "encrypt_execute_directory", "EncryptExecuteDirectory",
          "TARGET.HasEncryptExecuteDirectory", false },
        { "deferral_time", "DeferralPrepTime",
          "TARGET.HasJobDeferral && (((time() + ScheddInterval) >= (DeferralTime - "
          "DeferralPrepTime)) && (time() < (DeferralTime + DeferralWindow)))",
          false },
        { "checkpoint_exit_code", "SuccessCheckpointExitCode", "TARGET.HasSelfCheckpointTransfers",
          true },
        { "cuda_version", "CUDAVersion", "CUDAVersion <= TARGET.CUDAMaxSupportedVersion", false },
    };
    struct draft *draft = requirements->draft;

    for (size_t i = 0; i < COUNT_OF(features); i++) {
        const struct expr *expr = draft_lookup(draft, features[i].attribute);
        struct value value;

        if (expr != NULL && draft_honours(draft, features[i].command) &&
            !(features[i].needs_slot && draft_is_local(draft)) &&
            !(expr_is_literal(expr, &value) && value.type == VALUE_BOOLEAN && !value.boolean)) {
            add_clause(requirements, features[i].clause);
        }
    }
}

void step_requirements(struct draft *draft)
{
    const struct setting *setting = draft_setting(draft, "requirements");
    struct requirements requirements = { .draft = draft, .mentioned = REFERENCES_EMPTY };

    if (setting != NULL && map_get(&draft->customs, "Requirements") != NULL) {
        draft_warn(draft, setting, "this is not used, since +Requirements is set; remove one");
    }
    add_given(&requirements, setting_expression(draft, setting));
    if (map_get(&requirements.mentioned.own, "Requirements") != NULL) {
        draft_refuse(draft, setting,
                     "this refers to itself; write $(requirements) to extend an earlier line");
    }
    add_given(&requirements,
              site_expression(draft,
                              draft_is_local(draft) ? "APPEND_REQUIREMENTS" : "APPEND_REQ_VANILLA",
                              "APPEND_REQUIREMENTS"));
    if (draft->universe != UNIVERSE_GRID) {
        add_platform(&requirements);
        add_resources(&requirements);
        add_access_to_files(&requirements);
        add_features(&requirements);
    }
    draft_set_formula(draft, "Requirements",
                      requirements.text.length > 0 ? buffer_text(&requirements.text) : "true");
    buffer_release(&requirements.text);
    references_release(&requirements.mentioned);
}
