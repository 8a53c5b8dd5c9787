#include "lib/auth/token_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/base/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    TOKEN_FILE_LIMIT_BYTES = 1024 * 1024
};

void tokens_release(struct tokens *tokens)
{
    ARRAY_FOREACH(token, tokens) {
        token_free(*token);
    }
    ARRAY_RELEASE(tokens);
}

/* A line ends in LF, CRLF or CR. `*rest` is NULL after the last. */
static const char *take_line(char **rest)
{
    const bool is_crlf = text_after(*rest + strcspn(*rest, "\r\n"), "\r\n") != NULL;
    char *line = strsep(rest, "\r\n");

    if (is_crlf) {
        (*rest)++;
    }
    return text_trim(line);
}

int token_file_read_fd(int fd, const char *name, struct tokens *tokens, struct error *error)
{
    AUTO_BUFFER text = { 0 };
    int status = 0;

    if (file_read_fd(fd, name, TOKEN_FILE_LIMIT_BYTES, &text, error) < 0) {
        return -1;
    }
    if (strlen(buffer_text(&text)) != text.length) {
        return error_set(error, "%s has NUL bytes; save it as plain text, not as UTF-16", name);
    }
    if (text_after(buffer_text(&text), BYTE_ORDER_MARK) != NULL) {
        buffer_drop(&text, strlen(BYTE_ORDER_MARK));
    }

    char *rest = text.data;

    for (int number = 1; rest != NULL; number++) {
        const char *line = take_line(&rest);
        struct error fault;

        if (*line == '\0' || *line == '#') {
            continue;
        }

        struct token *token = token_parse(line, &fault);

        if (token != NULL) {
            ARRAY_PUSH(tokens, token);
        } else if (status == 0) {
            status =
                error_set(error, "%s, line %d: %s%s", name, number, fault.message,
                          fault.number == ENOTSUP ? "" : "; copy it again, whole and on one line");
        }
    }
    return status;
}

int token_file_read(const char *path, struct tokens *tokens, struct error *error)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

    return fd < 0 ? error_set_errno(error, "cannot open %s", path)
                  : token_file_read_fd(fd, path, tokens, error);
}

void token_folder_read(const char *folder, struct tokens *tokens)
{
    AUTO_STRINGS names = { 0 };
    AUTO_TOKENS found = { 0 };
    struct error ignored;

    (void)file_list_folder(folder, &names, &ignored);
    ARRAY_FOREACH(name, &names) {
        AUTO_FREE char *path = path_join(folder, *name);

        (void)token_file_read(path, &found, &ignored);
    }
    ARRAY_FOREACH(token, &found) {
        if (!token_has_expired(*token)) {
            ARRAY_PUSH(tokens, TAKE(*token));
        }
    }
    ARRAY_FOREACH(token, &found) {
        if (*token != NULL) {
            ARRAY_PUSH(tokens, TAKE(*token));
        }
    }
}

struct token *token_find(const char *folder, const char *issuer, struct error *error)
{
    AUTO_TOKENS tokens = { 0 };

    token_folder_read(folder, &tokens);
    ARRAY_FOREACH(token, &tokens) {
        if (text_equal(token_get(*token, "iss", ""), issuer)) {
            return TAKE(*token);
        }
    }
    if (tokens.count == 0) {
        error_set(error, "there is no token in %s", folder);
        return NULL;
    }
    return TAKE(tokens.items[0]);
}
