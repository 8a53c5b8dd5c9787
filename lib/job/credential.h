/* credential.h - the secrets that a job asks for: where each comes from, and where the job finds
 * it.
 *
 * An ad names only their files. The contents pass from the shadow to the starter as raw bytes. */
#pragma once

#include "lib/base/array.h"
#include "lib/classad/classad.h"

/* At the top of the sandbox. */
#define CREDENTIAL_FOLDER ".condor_creds"

enum {
    CREDENTIAL_LIMIT_BYTES = 1024 * 1024,
    OAUTH_SERVICE_LIMIT = 100,
};

struct credential {
    char *name;   /* of its copy in CREDENTIAL_FOLDER */
    char *source; /* its path on the submit host */
};

struct credentials {
    ARRAY_FIELDS(struct credential);
};

void credentials_release(struct credentials *credentials);
#define AUTO_CREDENTIALS __attribute__((cleanup(credentials_release))) struct credentials

bool job_has_credentials(const struct classad *job);

/* Adds the job's. `oauth_folder` is SEC_CREDENTIAL_DIRECTORY_OAUTH, and may be NULL. */
int credentials_of(const struct classad *job, const char *oauth_folder,
                   struct credentials *credentials, struct error *error);
/* Adds only those of `services`, a value of OAuthServicesNeeded. */
int credentials_of_services(const char *services, const char *oauth_folder, const char *owner,
                            struct credentials *credentials, struct error *error);

/* True for what can be the `name` of one. */
bool credential_is_name(const char *name);

/* Blocks, and is safe in any thread. An empty file is an error. */
int credential_read(const char *source, struct buffer *contents, struct error *error);

/* Adds the NAME=value entries that lead a job, and its plug-ins, to the copies in `sandbox`. */
void credential_variables(const struct classad *job, const char *sandbox, struct strings *entries);
/* The same for a job on the submit host, which reads the files where they are. */
void credential_variables_in_place(const struct classad *job, const char *oauth_folder,
                                   struct strings *entries);
