/* Any text can be taken for a URL or an input's path: its query is never shown, and its copy stays
 * beneath the spool. */
#include <stdint.h>
#include <string.h>

#include "lib/base/error.h"
#include "lib/base/text.h"
#include "lib/job/spool.h"
#include "lib/job/url.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    AUTO_FREE char *method = url_method(text);
    AUTO_FREE char *signed_url = xasprintf("https://host/%s?signature=\x01", text);
    AUTO_FREE char *shown = url_hide_secrets(signed_url, signed_url);
    AUTO_FREE char *copy = spool_copy_of("/spool", text);
    AUTO_FREE char *parts = xasprintf("%s/", copy);

    free(url_hide_secrets(text, text));
    ASSERT(method == NULL || (*method != '\0' && strpbrk(method, "+:/") == NULL));
    ASSERT(text_equal(strchr(shown, '?'), "?..."));
    ASSERT(text_after(parts, "/spool/inputs/") != NULL && strstr(parts, "/../") == NULL);
    return 0;
}
