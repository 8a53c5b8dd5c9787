/* path_parts.c - what $F and its letters make of a file's name. */
#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/macro/internal.h"

static bool has(const char *letters, char letter)
{
    return strchr(letters, letter) != NULL;
}

static char *without_quotes(const char *text)
{
    const size_t length = strlen(text);

    if (length >= 2 && has("\"'", text[0]) && text[length - 1] == text[0]) {
        return xstrndup(text + 1, length - 2);
    }
    return xstrdup(text);
}

/* Where the folders that are asked for start: all for "p", and one more for each "d". */
static const char *first_folder(const char *letters, const char *path, const char *name)
{
    const char *start = has(letters, 'd') ? name : path;

    for (const char *letter = letters; *letter != '\0'; letter++) {
        if (*letter == 'd' && start > path) {
            const char *slash = memrchr(path, '/', start - 1 - path);

            start = slash ? slash + 1 : path;
        }
    }
    return start;
}

static void add_selection(const char *letters, const char *path, struct buffer *out)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *end = name + strlen(name);
    const char *dot = strrchr(name, '.');
    const char *extension = dot && dot > name ? dot : end;
    const bool wants_folders = has(letters, 'p') || has(letters, 'd');
    const bool is_bare = has(letters, 'b');
    const char *start = first_folder(letters, path, name);

    if (has(letters, 'n')) {
        start = wants_folders ? start : name;
        end = has(letters, 'x') ? end : extension;
    } else if (has(letters, 'x') && (!wants_folders || slash == NULL)) {
        start = extension + (is_bare && extension < end);
    } else if (wants_folders && !has(letters, 'x')) {
        end = name - (is_bare && name > start);
    }
    buffer_add(out, start, end - start);
}

static void replace_all(char *text, char from, char to)
{
    for (char *at = strchr(text, from); at != NULL; at = strchr(at + 1, from)) {
        *at = to;
    }
}

int path_parts_add(const char *letters, const char *path, struct buffer *out, struct error *error)
{
    AUTO_FREE char *whole = without_quotes(path);
    AUTO_BUFFER parts = { 0 };

    if (has(letters, 'u')) {
        replace_all(whole, '\\', '/');
    }
    if (has(letters, 'f') && *whole != '/') {
        AUTO_FREE char *folder = getcwd(NULL, 0);
        AUTO_FREE char *relative = TAKE(whole);

        if (folder == NULL) {
            return error_set_errno(error, "cannot find the current folder");
        }
        whole = path_join(folder, relative + (text_after(relative, "./") ? 2 : 0));
    }
    add_selection(letters, whole, &parts);
    if (has(letters, 'w') && parts.length > 0) {
        replace_all(parts.data, '/', '\\');
    }

    const char *quote = !has(letters, 'q') ? "" : has(letters, 'a') ? "'" : "\"";

    buffer_printf(out, "%s%s%s", quote, buffer_text(&parts), quote);
    return 0;
}
