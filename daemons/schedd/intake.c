#include "daemons/schedd/intake.h"

#include "daemons/schedd/admission.h"
#include "daemons/schedd/origin.h"
#include "daemons/schedd/submit_rules.h"
#include "daemons/schedd/transform.h"
#include "lib/job/credential.h"

/* What the site's rules make of a job has to pass the same checks as what its user sent. */
static int transform(const struct schedd *schedd, const struct cluster *cluster, int32_t proc,
                     struct classad *ad, struct error *error)
{
    AUTO_BUFFER encoded = { 0 };

    classad_set_integer(ad, "ProcId", proc);

    AUTO(classad) *before = classad_copy(ad);

    if (transforms_apply(schedd->transforms, ad, error) < 0) {
        return -1;
    }
    if (admit_job(cluster, ad, error) < 0) {
        return -1;
    }
    classad_set_integer(ad, "ProcId", proc);
    origin_note_transform(before, ad);
    classad_encode(ad, CLASSAD_OWN, &encoded);
    return admission_check_size(encoded.length, error);
}

/* Only the owner can tell whether the files are there, which condor_submit has done if it could. */
static int check_credentials(const struct schedd *schedd, const struct classad *ad,
                             struct error *error)
{
    AUTO_CREDENTIALS credentials = { 0 };

    if (!job_has_credentials(ad)) {
        return 0;
    }
    return credentials_of(ad, config_text(schedd->daemon.config, "SEC_CREDENTIAL_DIRECTORY_OAUTH"),
                          &credentials, error);
}

int intake_job(const struct schedd *schedd, const struct cluster *cluster, int32_t proc,
               struct classad *ad, const struct classad *edits, char **warning, struct error *error)
{
    if (admit_job(cluster, ad, error) < 0 ||
        (schedd->transforms != NULL && transform(schedd, cluster, proc, ad, error) < 0) ||
        check_credentials(schedd, ad, error) < 0) {
        return error_prefix(error, "job %d.%d", cluster->id, proc);
    }
    if (edits != NULL && classad_own_count(edits) > 0) {
        AUTO(classad) *noted = origin_note_edit(ad, edits);

        classad_update(ad, noted);
    }
    classad_set_integer(ad, "ProcId", proc);
    return submit_rules_check(schedd->submit_rules, schedd->daemon.ad, ad, warning, error);
}
