#include "lib/report/token_order.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/daemon/policy.h"

static int add_levels(struct option_use *use, struct error *error)
{
    return policy_parse_levels(use->value, use->target, error);
}

int option_set_lifetime(struct option_use *use, struct error *error)
{
    int64_t *lifetime_s = use->target;

    if (!text_to_integer(use->value, -1, INT32_MAX, lifetime_s) || *lifetime_s == 0) {
        return error_set(error, "-lifetime is \"%s\"; give 1 to %d seconds, or -1 for no end",
                         use->value, INT32_MAX);
    }
    return 0;
}

const struct option_row token_order_options[] = {
    { "authz", 1, .value = "LEVEL", .apply = add_levels,
      .field = offsetof(struct token_order, levels),
      .help = "limit the token to this access level, and any others that are named" },
    { "lifetime", 1, .value = "SECONDS", .apply = option_set_lifetime,
      .field = offsetof(struct token_order, lifetime_s), .help = "have it expire after so long" },
    { "key", 1, .value = "NAME", .apply = option_set_text,
      .field = offsetof(struct token_order, key), .help = "have it signed with this key" },
    { "token", 2, .value = "NAME", .apply = option_set_text,
      .field = offsetof(struct token_order, name),
      .help = "add it to this file of SEC_TOKEN_DIRECTORY" },
    { "file", 1, .value = "PATH", .apply = option_set_text,
      .field = offsetof(struct token_order, path), .help = "add it to this file" },
    { "debug", 1, .apply = option_refuse },
    { 0 },
};

/* A file may hold other tokens, and its last line may lack its end. */
static int append(const char *path, const char *token, struct error *error)
{
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    struct stat status;
    char last = '\n';

    if (fd < 0 || fstat(fd, &status) < 0) {
        return error_set_errno(error, "cannot write %s", path);
    }
    if (!S_ISREG(status.st_mode) || (status.st_mode & (S_IRWXG | S_IRWXO)) != 0 ||
        status.st_uid != geteuid()) {
        return error_set(error, "%s is not a file of yours alone; chmod 600 it, or name another",
                         path);
    }

    const bool is_open_ended =
        status.st_size > 0 && pread(fd, &last, 1, status.st_size - 1) == 1 && last != '\n';
    AUTO_FREE char *line = xasprintf("%s%s\n", is_open_ended ? "\n" : "", token);

    if (file_write_all(fd, line, strlen(line)) < 0 || fsync(fd) < 0) {
        return error_set_errno(error, "cannot write %s", path);
    }
    return file_sync_name(path, error);
}

int token_order_deliver(const struct token_order *order, struct config *config, const char *token,
                        struct error *error)
{
    const char *folder = config_text(config, "SEC_TOKEN_DIRECTORY");

    if (order->name == NULL && order->path == NULL) {
        puts(token);
        return 0;
    }
    if (order->name == NULL) {
        return append(order->path, token, error);
    }
    if (order->path != NULL) {
        return error_set(error, "give -token or -file, not both");
    }
    if (*order->name == '\0' || *order->name == '.' || strchr(order->name, '/') != NULL) {
        return error_set(error,
                         "-token takes a plain name that is not hidden; for a path use -file");
    }
    if (folder == NULL) {
        return error_set(error, "SEC_TOKEN_DIRECTORY is empty; set it, or use -file");
    }

    AUTO_FREE char *path = path_join(folder, order->name);

    return file_make_lasting_folders(folder, 0700, error) < 0 ? -1 : append(path, token, error);
}
