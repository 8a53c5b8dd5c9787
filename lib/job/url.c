#include "lib/job/url.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/text.h"

size_t url_scheme_length(const char *text)
{
    size_t length = 0;

    while (isalnum((unsigned char)text[length]) ||
           (length > 0 && text[length] != '\0' && strchr("+-._", text[length]) != NULL)) {
        length++;
    }
    return text_after(text + length, "://") != NULL ? length : 0;
}

char *url_method(const char *url)
{
    const char *end = url + url_scheme_length(url);
    const char *plus = memrchr(url, '+', end - url);
    const char *method = plus ? plus + 1 : url;

    if (!isalpha((unsigned char)*url) || method == end) {
        return NULL;
    }

    char *lower = xstrndup(method, end - method);

    for (char *letter = lower; *letter != '\0'; letter++) {
        *letter = (char)tolower((unsigned char)*letter);
    }
    return lower;
}

static char *replace(const char *text, const char *secret, size_t length, const char *stand_in)
{
    AUTO_BUFFER out = { 0 };
    const char *end = text + strlen(text);

    for (const char *found; length > 1 && (found = memmem(text, end - text, secret, length));) {
        buffer_add(&out, text, found - text);
        buffer_add_text(&out, stand_in);
        text = found + length;
    }
    buffer_add_text(&out, text);
    return buffer_take(&out);
}

char *url_hide_secrets(const char *url, const char *text)
{
    const char *mark = strstr(url, "://");
    const char *authority = mark ? mark + strlen("://") : url;
    const char *at = memrchr(authority, '@', strcspn(authority, "/"));
    const char *query = strchrnul(at ?: authority, '?');
    AUTO_FREE char *without_query = replace(text, query, strlen(query), "?...");

    return replace(without_query, authority, at ? at + 1 - authority : 0, "...@");
}
