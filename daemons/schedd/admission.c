#include "daemons/schedd/admission.h"

#include <string.h>

#include "daemons/schedd/machine_attrs.h"
#include "lib/base/text.h"
#include "lib/classad/codec.h"
#include "lib/classad/evaluate.h"
#include "lib/job/accounting.h"

enum {
    AD_LIMIT_BYTES = 4 * 1024 * 1024
};

static const char *const identity_names[] = { "Owner", "User", "OsUser" };

/* A submitter's values for these are dropped. */
static const char *const schedd_names[] = {
    "ClusterId",
    "ProcId",
    "QDate",
    "QDateMs",
    "EnteredCurrentStatus",
    "TotalSubmitProcs",
    "GlobalJobId",
    "RemoteHost",
    "NumShadowStarts",
    "PublicClaimId",
    "ServerTime",
    "PendingStopReason",
    "PendingStopSignal",
    "PendingHoldCode",
    "PendingHoldSubCode",
    "UsesFileTransfer",
    "TransferStep",
    "RunCheckpointCount",
    "SuspendedByUser",
    "JobMaterializeNextProcId",
    "JobMaterializePaused",
    "JobFactoryTotalProcs",
    "VaryingAttrs",
    "UntransformedAttrs",
    "EditedAttrs",
};

/* A submitter sets these, but they cannot be changed afterwards. A starter holds its job to the
 * lease that it was given, so a shorter one would have the job run twice. */
static const char *const fixed_names[] = { "JobStatus", "JobUniverse", "MyType", "JobLeaseDuration",
                                           /* Time limits, the site's too, count from these. */
                                           "JobCurrentStartDate", "JobCurrentStartExecutingDate",
                                           "JobLastCheckpointTime", "RemoteWallClockTime" };

int admission_check_size(size_t encoded_bytes, struct error *error)
{
    if (encoded_bytes > AD_LIMIT_BYTES) {
        return error_set(error,
                         "a job's ad has %zu bytes, and the limit is %d; pass large data in a file",
                         encoded_bytes, AD_LIMIT_BYTES);
    }
    return 0;
}

static bool is_among(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (text_equal_nocase(name, names[i])) {
            return true;
        }
    }
    return false;
}

static bool is_listed(struct config *config, const char *knob, const char *name)
{
    AUTO_STRINGS names = { 0 };

    config_list(config, knob, &names);
    return is_among(name, (const char *const *)names.items, names.count);
}

int admission_check_config(struct config *config, struct error *error)
{
    static const char *const parts[][2] = {
        { "JOB_TRANSFORM_NAMES", "AssignAccountingGroup" },
        { "SUBMIT_REQUIREMENT_NAMES", "AssignAccountingGroup" },
        { "SCHEDD_CLASSAD_USER_MAP_NAMES", "AssignAccountingGroup" },
        { "IMMUTABLE_JOB_ATTRS", "AccountingGroup" },
    };

    if (config_text(config, "SUBMIT_REQUIREMENT_AssignAccountingGroup") == NULL) {
        return 0;
    }
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *knob = parts[i][0];

        if (!is_listed(config, knob, parts[i][1])) {
            return error_set(
                error, "%s: %s has lost what AssignAccountingGroup put there; write %s = $(%s) ...",
                config_source(config, knob) ?: "the configuration", knob, knob, knob);
        }
    }
    return 0;
}

static bool names_owner(const struct expr *expr, const struct owner *owner)
{
    struct value value = { .type = VALUE_UNDEFINED };

    if (expr != NULL && !expr_is_literal(expr, &value)) {
        return false;
    }
    return value.type == VALUE_UNDEFINED ||
           (value.type == VALUE_STRING &&
            (text_equal(value.string, owner->account) || text_equal(value.string, owner->user)));
}

static int drop_protected(struct classad *ad, const struct owner *owner, struct error *error)
{
    AUTO_STRINGS dropped = { 0 };

    CLASSAD_FOREACH(attribute, ad, CLASSAD_OWN) {
        const bool is_identity = is_among(attribute.name, identity_names, COUNT_OF(identity_names));

        if (is_identity && !names_owner(attribute.expr, owner)) {
            return error_set(error, "a job that %s submits cannot have another %s; leave that out",
                             owner->user, attribute.name);
        }
        if (is_identity || is_among(attribute.name, schedd_names, COUNT_OF(schedd_names))) {
            strings_add(&dropped, attribute.name);
        }
    }
    ARRAY_FOREACH(name, &dropped) {
        classad_inherit(ad, *name);
    }
    return 0;
}

int admit_cluster(const struct cluster *cluster, const char *schedd_name, int64_t now_ms,
                  struct error *error)
{
    struct classad *ad = cluster->ad;
    AUTO_BUFFER global_id = { 0 };

    if (drop_protected(ad, cluster->owner, error) < 0) {
        return -1;
    }
    classad_set_string(ad, "MyType", "Job");
    classad_set_integer(ad, "ClusterId", cluster->id);
    classad_set_string(ad, "Owner", cluster->owner->account);
    classad_set_string(ad, "OsUser", cluster->owner->account);
    classad_set_string(ad, "User", cluster->owner->user);
    classad_set_integer(ad, "QDate", now_ms / 1000);
    classad_set_integer(ad, "QDateMs", now_ms);
    classad_set_integer(ad, "EnteredCurrentStatus", now_ms / 1000);

    /* A formula, so that it costs the jobs nothing. Queries show its value. */
    buffer_add_text(&global_id, "strcat(");
    value_print((struct value){ .type = VALUE_STRING, .string = schedd_name }, &global_id);
    buffer_add_text(&global_id, ", \"#\", ClusterId, \".\", ProcId, \"#\", QDate)");
    return classad_set_text(ad, "GlobalJobId", global_id.data, error);
}

/* -1 unless it is a plain integer, which cannot change with time or context. */
static int64_t constant_in(const struct classad *ad, const char *name)
{
    const struct expr *expr = classad_lookup(ad, name);
    struct value value;

    return expr && expr_is_literal(expr, &value) && value.type == VALUE_INTEGER ? value.integer
                                                                                : -1;
}

static int check_sizes(const struct classad *ad, struct error *error)
{
    if (strlen(classad_string(ad, "AccountingGroup", "")) > LONGEST_ACCOUNTING_GROUP) {
        return error_set(error, "accounting_group with its user can have at most %d bytes",
                         LONGEST_ACCOUNTING_GROUP);
    }
    return machine_attrs_check(ad, error);
}

int admit_job(const struct cluster *cluster, struct classad *ad, struct error *error)
{
    if (drop_protected(ad, cluster->owner, error) < 0) {
        return -1;
    }
    classad_set_parent(ad, cluster->ad);

    const int64_t status = constant_in(ad, "JobStatus");

    if (status != JOB_IDLE && status != JOB_HELD) {
        return error_set(error, "a job is submitted idle or held, so JobStatus has to be 1 or 5");
    }
    if (classad_lookup(ad, "JobLeaseDuration") != NULL && constant_in(ad, "JobLeaseDuration") < 0) {
        classad_set_integer(ad, "JobLeaseDuration", classad_integer(ad, "JobLeaseDuration", 0));
    }

    const int64_t universe = constant_in(ad, "JobUniverse");

    if (universe != JOB_UNIVERSE_VANILLA && universe != JOB_UNIVERSE_STANDARD &&
        (universe < 0 || !job_is_local(ad))) {
        return error_set(
            error, "this schedd runs only the standard, vanilla, scheduler and local universes "
                   "(JobUniverse 1, 5, 7 and 12)");
    }
    return check_sizes(ad, error);
}

int admit_edit(const struct classad *changes, struct error *error)
{
    CLASSAD_FOREACH(attribute, changes, CLASSAD_OWN) {
        if (is_among(attribute.name, identity_names, COUNT_OF(identity_names)) ||
            is_among(attribute.name, schedd_names, COUNT_OF(schedd_names)) ||
            is_among(attribute.name, fixed_names, COUNT_OF(fixed_names))) {
            return error_set(error, "%s of a queued job cannot be changed; nothing was set",
                             attribute.name);
        }
    }
    return check_sizes(changes, error);
}

static int check_unlisted(struct config *config, const char *knob, const struct classad *changes,
                          struct error *error)
{
    CLASSAD_FOREACH(attribute, changes, CLASSAD_OWN) {
        if (is_listed(config, knob, attribute.name)) {
            return error_set(error, "%s is among this pool's %s; nothing was set", attribute.name,
                             knob);
        }
    }
    return 0;
}

int admit_edit_at_site(struct config *config, const struct classad *changes, bool is_super_user,
                       struct error *error)
{
    if (check_unlisted(config, "IMMUTABLE_JOB_ATTRS", changes, error) < 0) {
        return -1;
    }
    return is_super_user ? 0 : check_unlisted(config, "PROTECTED_JOB_ATTRS", changes, error);
}

int admit_edited_size(const struct classad *ad, const struct classad *changes, struct error *error)
{
    AUTO(classad) *edited = classad_copy(ad);
    AUTO_BUFFER encoded = { 0 };

    classad_update(edited, changes);
    classad_encode(edited, CLASSAD_OWN, &encoded);
    return admission_check_size(encoded.length, error);
}
