/* condor_token_list - shows what the tokens in a folder say, without their secrets. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/auth/token_file.h"
#include "lib/base/file.h"
#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/base/tool.h"

static const struct option_row options[] = {
    { "dir", 2, .value = "FOLDER", .apply = option_set_text, .help = "list this folder's tokens" },
    { "debug", 2, .apply = option_refuse },
    { 0 },
};

/* Each of these gives an exit status. */
static int list_file(const char *path)
{
    AUTO_TOKENS tokens = { 0 };
    AUTO_BUFFER shown = { 0 };
    struct error error;
    const int status = token_file_read(path, &tokens, &error);

    text_add_printable(&shown, path);
    ARRAY_FOREACH(token, &tokens) {
        AUTO_FREE char *header = token_header_json(*token);
        AUTO_FREE char *payload = token_payload_json(*token);

        printf("Header: %s Payload: %s File: %s\n", header, payload, buffer_text(&shown));
        if (token_has_expired(*token)) {
            tool_warn("a token in %s has expired", path);
        }
    }
    return status < 0 ? tool_fail(&error) : EXIT_SUCCESS;
}

static int list_folder(const char *folder)
{
    AUTO_STRINGS names = { 0 };
    struct error error;
    int status = file_list_folder(folder, &names, &error) < 0 ? tool_fail(&error) : EXIT_SUCCESS;

    ARRAY_FOREACH(name, &names) {
        AUTO_FREE char *path = path_join(folder, *name);

        status |= list_file(path);
    }
    return status;
}

/* The user's own, and the host's for whoever may read those. */
static int list_usual_folders(void)
{
    struct error error;
    AUTO(config) *config = config_load(&(struct config_request){ 0 }, &error);

    if (config == NULL) {
        return tool_fail(&error);
    }

    const char *own = config_text(config, "SEC_TOKEN_DIRECTORY") ?: "";
    const char *host = config_text(config, "SEC_TOKEN_SYSTEM_DIRECTORY") ?: "";
    const int status = access(own, F_OK) < 0 && errno == ENOENT ? EXIT_SUCCESS : list_folder(own);

    return access(host, R_OK) == 0 && !text_equal(own, host) ? status | list_folder(host) : status;
}

int main(int argc, char **argv)
{
    const char *folder = NULL;
    const struct option_group groups[] = { { options, &folder }, { 0 } };
    const struct command_line line = {
        .usage = "[-dir FOLDER]",
        .summary = "Shows what your tokens say, without their secrets.",
        .groups = groups,
    };
    struct error error;

    (void)argc;
    if (options_parse(&line, argv, &error) < 0) {
        return tool_fail(&error);
    }
    return tool_finish(folder ? list_folder(folder) : list_usual_folders());
}
