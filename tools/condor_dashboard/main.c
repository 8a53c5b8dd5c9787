/* condor_dashboard - serves a live, read-only page of the pool, and its figures for Prometheus. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "tools/condor_dashboard/server.h"

enum {
    SECRET_BYTES = 16,
    SHORTEST_SECRET = 16,
    LARGEST_SECRET_FILE = 256,
};

#define SECRET_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"

struct settings {
    struct server_plan plan;
    const char *secret_file;
    bool has_no_secret;
    bool has_only_metrics;
};

static int take_port(struct option_use *use, struct error *error)
{
    int64_t port = 0;

    if (!text_to_integer(use->value, 0, UINT16_MAX, &port)) {
        return error_set(error, "-port needs a number from 0 to 65535, not \"%s\"", use->value);
    }
    ((struct address *)use->target)->port = (int)port;
    return 0;
}

static int take_address(struct option_use *use, struct error *error)
{
    struct address *address = use->target;

    return address_parse(use->value, address->port, address, error) < 0
               ? error_prefix(error, "-listen")
               : 0;
}

#define AT(member) .field = offsetof(struct settings, member)

/* clang-format off */
static const struct option_row options[] = {
    { "port", 3, .value = "PORT", .apply = take_port, AT(plan.address),
      .help = "listen on that port, and not on any free one" },
    { "listen", 1, .value = "ADDRESS[:PORT]", .apply = take_address, AT(plan.address),
      .help = "listen there, and not on 127.0.0.1" },
    { "secret-file", 1, .value = "FILE", .apply = option_set_text, AT(secret_file),
      .help = "keep the secret there, so that the address outlasts a restart" },
    { "no-secret", .apply = option_set_flag, AT(has_no_secret),
      .help = "show whoever can connect all that you may see" },
    { "metrics-only", 1, .apply = option_set_flag, AT(has_only_metrics),
      .help = "serve /metrics, and no page" },
    { "name", 1, .value = "NAME", .apply = option_set_text, AT(plan.schedd.name),
      .help = "look in that schedd for a job whose id is typed in" },
    { "pool", 1, .value = "HOST[:PORT]", .apply = option_set_text, AT(plan.schedd.pool),
      .help = "show that pool" },
    { 0 },
};
/* clang-format on */

static void make_secret(struct buffer *secret)
{
    unsigned char bytes[SECRET_BYTES];

    ASSERT(getrandom(bytes, sizeof bytes, 0) == sizeof bytes);
    for (size_t i = 0; i < sizeof bytes; i++) {
        buffer_printf(secret, "%02x", bytes[i]);
    }
}

/* Makes the file if there is none. */
static int keep_secret(const char *path, struct buffer *secret, struct error *error)
{
    AUTO_BUFFER contents = { 0 };
    struct stat status;

    if (stat(path, &status) < 0) {
        if (errno != ENOENT) {
            return error_set_errno(error, "cannot read %s", path);
        }
        make_secret(secret);
        return file_replace(path, secret->data, secret->length, 0600, error);
    }
    if (file_read(path, LARGEST_SECRET_FILE, &contents, error) < 0) {
        return -1;
    }
    if ((status.st_mode & (S_IROTH | S_IWOTH)) != 0) {
        return error_set(
            error,
            "%s is open to everyone, so it holds no secret: delete it, and a new one is made",
            path);
    }
    buffer_add_text(secret, contents.data ? text_trim(contents.data) : "");
    if (secret->length < SHORTEST_SECRET ||
        strspn(secret->data, SECRET_CHARACTERS) < secret->length) {
        return error_set(error,
                         "%s has to hold %d or more letters, digits, - and _, and nothing else",
                         path, SHORTEST_SECRET);
    }
    return 0;
}

static int run(char **argv, struct error *error)
{
    struct settings settings = { .plan = { .address = { "127.0.0.1" },
                                           .schedd = { SERVICE_SCHEDD } } };
    const struct command_line line = {
        .usage = "[OPTION]...",
        .summary = "Serves a live page of the pool and its figures for Prometheus, and prints the "
                   "address.",
        .groups = (const struct option_group[]){ { options, &settings }, { 0 } },
    };
    AUTO(config) *config = NULL;
    AUTO_BUFFER secret = { 0 };

    if (options_parse(&line, argv, error) < 0) {
        return -1;
    }
    if (settings.has_no_secret && settings.secret_file != NULL) {
        return error_set(error, "-no-secret cannot be used with -secret-file");
    }
    if (config_require(&config, error) < 0 ||
        (settings.secret_file != NULL && keep_secret(settings.secret_file, &secret, error) < 0)) {
        return -1;
    }
    if (settings.secret_file == NULL && !settings.has_no_secret) {
        make_secret(&secret);
    }
    settings.plan.config = config;
    settings.plan.secret = secret.data;
    settings.plan.has_pages = !settings.has_only_metrics;
    return server_run(&settings.plan, error);
}

int main(int argc, char **argv)
{
    struct error error;

    (void)argc;
    return tool_finish(run(argv, &error) < 0 ? tool_fail(&error) : EXIT_SUCCESS);
}
