#include "lib/job/credential.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

/* The kinds of which a job names the file itself. */
static const struct own_kind {
    const char *attribute;
    const char *name;
    const char *variable;
} own_kinds[] = {
    { "x509userproxy", "x509up", "X509_USER_PROXY" },
    { "ScitokensFile", "bearer_token", "BEARER_TOKEN_FILE" },
};

/* NULL if the job has none of that kind. The caller frees it. */
static char *source_of(const struct classad *job, const struct own_kind *kind)
{
    const char *path = classad_string(job, kind->attribute, "");

    return *path != '\0' ? path_join(classad_string(job, "Iwd", "/"), path) : NULL;
}

static const char *services_of(const struct classad *job)
{
    const char *services = classad_string(job, "OAuthServicesNeeded", "");

    return services + strspn(services, LIST_SEPARATORS);
}

bool job_has_credentials(const struct classad *job)
{
    bool has_any = *services_of(job) != '\0';

    for (size_t i = 0; i < COUNT_OF(own_kinds); i++) {
        has_any |= *classad_string(job, own_kinds[i].attribute, "") != '\0';
    }
    return has_any;
}

bool credential_is_name(const char *name)
{
    for (const char *at = name; *at != '\0'; at++) {
        if (!isalnum((unsigned char)*at) && strchr("_-.", *at) == NULL) {
            return false;
        }
    }
    return *name != '\0' && *name != '.' && strlen(name) <= NAME_MAX;
}

int credentials_of_services(const char *services, const char *oauth_folder, const char *owner,
                            struct credentials *credentials, struct error *error)
{
    AUTO_STRINGS names = { 0 };

    text_split(services, LIST_SEPARATORS, &names);
    if (names.count > OAUTH_SERVICE_LIMIT) {
        return error_set(error, "a job can use at most %d OAuth services", OAUTH_SERVICE_LIMIT);
    }
    if (names.count > 0 && oauth_folder == NULL) {
        return error_set(error, "this submit host keeps no OAuth tokens, since "
                                "SEC_CREDENTIAL_DIRECTORY_OAUTH is not set");
    }
    ARRAY_FOREACH(service, &names) {
        AUTO_FREE char *name = xasprintf("%s.use", *service);
        char *star = strchr(name, '*'); /* between a service and its handle */

        if (star != NULL) {
            *star = '_';
        }
        if (!credential_is_name(name)) {
            return error_set(error,
                             "\"%s\" cannot name an OAuth service; use letters, digits, _ and -",
                             *service);
        }

        char *source = xasprintf("%s/%s/%s", oauth_folder, owner, name);

        ARRAY_PUSH(credentials, (struct credential){ TAKE(name), source });
    }
    return 0;
}

int credentials_of(const struct classad *job, const char *oauth_folder,
                   struct credentials *credentials, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(own_kinds); i++) {
        char *source = source_of(job, &own_kinds[i]);

        if (source != NULL) {
            ARRAY_PUSH(credentials, (struct credential){ xstrdup(own_kinds[i].name), source });
        }
    }
    return credentials_of_services(services_of(job), oauth_folder, classad_string(job, "Owner", ""),
                                   credentials, error);
}

void credentials_release(struct credentials *credentials)
{
    ARRAY_FOREACH(credential, credentials) {
        free(credential->name);
        free(credential->source);
    }
    ARRAY_RELEASE(credentials);
}

int credential_read(const char *source, struct buffer *contents, struct error *error)
{
    AUTO_CLOSE int fd = open(source, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0) {
        return error_set_errno(error, "cannot read the credential %s", source);
    }
    if (!S_ISREG(status.st_mode)) {
        return error_set(error, "the credential %s is not a regular file", source);
    }
    if (file_read_fd(fd, source, CREDENTIAL_LIMIT_BYTES, contents, error) < 0) {
        return -1;
    }
    return contents->length > 0 ? 0 : error_set(error, "the credential %s is empty", source);
}

void credential_variables(const struct classad *job, const char *sandbox, struct strings *entries)
{
    for (size_t i = 0; i < COUNT_OF(own_kinds); i++) {
        const struct own_kind *kind = &own_kinds[i];

        if (*classad_string(job, kind->attribute, "") != '\0') {
            ARRAY_PUSH(entries, xasprintf("%s=%s/" CREDENTIAL_FOLDER "/%s", kind->variable, sandbox,
                                          kind->name));
        }
    }
    if (*services_of(job) != '\0') {
        ARRAY_PUSH(entries, xasprintf("_CONDOR_CREDS=%s/" CREDENTIAL_FOLDER, sandbox));
    }
}

void credential_variables_in_place(const struct classad *job, const char *oauth_folder,
                                   struct strings *entries)
{
    for (size_t i = 0; i < COUNT_OF(own_kinds); i++) {
        AUTO_FREE char *source = source_of(job, &own_kinds[i]);

        if (source != NULL) {
            ARRAY_PUSH(entries, xasprintf("%s=%s", own_kinds[i].variable, source));
        }
    }
    if (*services_of(job) != '\0' && oauth_folder != NULL) {
        ARRAY_PUSH(entries, xasprintf("_CONDOR_CREDS=%s/%s", oauth_folder,
                                      classad_string(job, "Owner", "")));
    }
}
