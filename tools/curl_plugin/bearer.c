#include "tools/curl_plugin/bearer.h"

#include <jansson.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/base/text.h"

enum {
    TOKEN_FILE_LIMIT_BYTES = 1024 * 1024
};

/* The file is JSON with an access_token, or else the bare token. */
static int read_token(const char *path, struct buffer *token, struct error *error)
{
    AUTO_BUFFER contents = { 0 };

    if (file_read(path, TOKEN_FILE_LIMIT_BYTES, &contents, error) < 0) {
        return error_prefix(error, "the URL's credential is missing (see use_oauth_services)");
    }

    AUTO_FREE char *copy = buffer_take(&contents);
    const char *text = text_trim(copy);
    json_auto_t *json = *text == '{' ? json_loads(text, 0, NULL) : NULL;
    const char *found =
        *text == '{' ? json_string_value(json_object_get(json, "access_token")) : text;

    if (found == NULL || *found == '\0' || strpbrk(found, " \t\r\n") != NULL) {
        return error_set(error, "%s holds neither a token nor JSON with an access_token", path);
    }
    buffer_add_text(token, found);
    return 0;
}

int bearer_token_for(const char *url, struct buffer *token, struct error *error)
{
    const char *plus = memrchr(url, '+', strcspn(url, ":"));
    const char *folder = getenv("_CONDOR_CREDS");

    if (plus == NULL) {
        return 0;
    }

    AUTO_FREE char *name = xstrndup(url, plus - url);

    if (folder == NULL) {
        return error_set(error,
                         "the URL needs the credential %s, but the job has none: name its service "
                         "in use_oauth_services",
                         name);
    }
    /* A scheme cannot hold the underscore of SERVICE_HANDLE, so it has a dot. */
    for (char *dot = name; (dot = strchr(dot, '.')) != NULL;) {
        *dot = '_';
    }

    AUTO_FREE char *path = xasprintf("%s/%s.use", folder, name);

    return read_token(path, token, error);
}
