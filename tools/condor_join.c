/* condor_join - makes this host one of a pool: it trades an enrolment token for credentials of the
 * host's own, and writes the configuration of its role. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/auth/token_file.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/classad/evaluate.h"
#include "lib/client/client.h"
#include "lib/daemon/site.h"
#include "lib/report/token_order.h"
#include "lib/wire/address.h"

#define CONFIG_FILE "00-join.conf"
#define TOKEN_FILE "host"

struct settings {
    const char *file;
    const char *name;
    const char *pool;
    int64_t lifetime_s;
    bool is_renewal;
};

/* A join under way. */
struct join {
    const struct settings *settings;
    struct site site;
    const struct token *invitation;
    bool is_access_point;
    const char *name;
    struct address manager;
    struct strings config_folders;
    const char *config_folder; /* the last, since HTCondor's own files begin with one in /usr */
};

static const struct option_row options[] = {
    { "name", 1, .value = "HOST", .apply = option_set_text,
      .field = offsetof(struct settings, name),
      .help = "join under this name, in place of the host's own" },
    { "pool", 1, .value = "HOST[:PORT]", .apply = option_set_text,
      .field = offsetof(struct settings, pool),
      .help = "reach the manager here, in place of where the token says" },
    { "lifetime", 1, .value = "SECONDS", .apply = option_set_lifetime,
      .field = offsetof(struct settings, lifetime_s),
      .help = "belong to the pool for so long, as a borrowed machine does" },
    { "renew", 1, .apply = option_set_flag, .field = offsetof(struct settings, is_renewal),
      .help = "trade this host's token for one that the pool's present key signs" },
    { 0 },
};

static int set_file(struct option_use *use, struct error *error)
{
    struct settings *settings = use->target;

    if (text_after(use->value, "eyJ") != NULL) {
        return error_set(error, "others can see a command's arguments; give the token in a file, "
                                "or on standard input");
    }
    if (settings->file != NULL) {
        return error_set(error, "give one file, with the token");
    }
    settings->file = text_equal(use->value, "-") ? NULL : use->value;
    return 0;
}

static int give_to_daemons(const struct site *site, const char *path, struct error *error)
{
    if (!site->is_personal && lchown(path, site->account.uid, site->account.gid) < 0) {
        return error_set_errno(error, "cannot give %s to %s", path, site->account.name);
    }
    return 0;
}

static int prepare_folder(const char *folder, mode_t mode, struct error *error)
{
    if (file_make_lasting_folders(folder, mode, error) < 0) {
        return -1;
    }
    return access(folder, W_OK) < 0 ? error_set_errno(error, "cannot write in %s", folder) : 0;
}

static const char *secrets_folder(const struct join *join)
{
    return site_text(&join->site, join->is_access_point ? "SEC_PASSWORD_DIRECTORY"
                                                        : "SEC_TOKEN_SYSTEM_DIRECTORY");
}

static char *token_path(const struct site *site)
{
    return path_join(site_text(site, "SEC_TOKEN_SYSTEM_DIRECTORY"), TOKEN_FILE);
}

static int store_token(const struct site *site, const struct message *reply, struct error *error)
{
    AUTO_FREE char *path = token_path(site);
    AUTO_FREE char *line = xasprintf("%s\n", classad_string(reply->header, "Token", ""));

    return file_replace(path, line, strlen(line), 0600, error) < 0
               ? -1
               : give_to_daemons(site, path, error);
}

static int store_keys(const struct site *site, struct message *reply, struct error *error)
{
    const struct key_place place = key_place_of(site->config);

    while (message_has_more(reply)) {
        AUTO(classad) *key = message_next_ad(reply, error);
        AUTO_FREE char *path =
            key ? signing_key_path(&place, classad_string(key, "Name", ""), error) : NULL;

        if (path == NULL ||
            signing_key_store(path, classad_string(key, "Material", ""), error) < 0 ||
            give_to_daemons(site, path, error) < 0) {
            return -1;
        }
    }
    return 0;
}

/* A token or a manager chooses these values, and root reads the file: none may become syntax. */
static int add_setting(struct buffer *text, const char *knob, const char *value,
                       struct error *error)
{
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789.-_:[]";

    if (*value == '\0' || value[strspn(value, plain)] != '\0') {
        return error_set(error, "\"%s\" cannot be this host's %s", value, knob);
    }
    buffer_printf(text, "%s = %s\n", knob, value);
    return 0;
}

static int compose_config(const struct join *join, const struct classad *answer,
                          struct buffer *text, struct error *error)
{
    const struct address *manager = &join->manager;
    AUTO_FREE char *place = strchr(manager->host, ':')
                                ? xasprintf("[%s]:%d", manager->host, manager->port)
                                : xasprintf("%s:%d", manager->host, manager->port);
    AUTO(token) *token = token_parse(classad_string(answer, "Token", ""), error);

    buffer_printf(text,
                  "# Written by condor_join. To change a setting, give it in a later file.\n"
                  "DAEMON_LIST = MASTER %s\n",
                  join->is_access_point ? "SCHEDD" : "STARTD");
    if (token == NULL || add_setting(text, "CONDOR_HOST", manager->host, error) < 0 ||
        add_setting(text, "COLLECTOR_HOST", place, error) < 0 ||
        add_setting(text, "TRUST_DOMAIN", token_get(join->invitation, "iss", ""), error) < 0 ||
        add_setting(text, "UID_DOMAIN", classad_string(answer, "UidDomain", ""), error) < 0 ||
        add_setting(text, "NETWORK_HOSTNAME", join->name, error) < 0) {
        return -1;
    }
    return join->is_access_point
               ? add_setting(text, "SEC_TOKEN_ISSUER_KEY", token_key_name(token), error)
               : 0;
}

/* If the host holds a token, `renew-host` with that. */
static int ask_to_renew(const struct site *site, const char *pool, const char *name,
                        struct message *reply, struct error *error)
{
    AUTO_FREE char *path = token_path(site);
    AUTO_TOKENS held = { 0 };
    AUTO(classad) *request = message_header("renew-host");

    if (token_file_read(path, &held, error) < 0) {
        return error_prefix(error, "only an execute host that has joined can renew its token");
    }
    if (held.count == 0 || !text_equal_nocase(token_get(held.items[0], "host", ""), name)) {
        return error_set(error, "%s holds no token for the name %s", path, name);
    }

    const struct destination collector = { SERVICE_COLLECTOR, .address = pool,
                                           .token = token_text(held.items[0]) };
    AUTO(client) *client = client_open(site->config, &collector, error);

    return client ? client_call(client, request, NULL, reply, error) : -1;
}

static int renew(const struct settings *settings, struct error *error)
{
    static struct site site;
    struct address manager;
    AUTO_MESSAGE reply = { 0 };

    if (settings->file != NULL || settings->name != NULL || settings->lifetime_s >= 0) {
        return error_set(error, "-renew takes no file, -name or -lifetime");
    }
    if (site_load(&site, "MASTER", error) < 0 ||
        address_of_collector(site.config, settings->pool, &manager, error) < 0) {
        return -1;
    }

    AUTO_FREE char *place = address_format(&manager, NULL);

    if (ask_to_renew(&site, place, site_text(&site, "FULL_HOSTNAME"), &reply, error) < 0 ||
        store_token(&site, &reply, error) < 0) {
        return -1;
    }
    puts("Renewed this host's token. Running daemons take it up at condor_reconfig.");
    return 0;
}

/* A configuration that comes from HTCondor may well name the old manager. */
static void warn_of_overrides(const char *written)
{
    struct error error;
    AUTO(config) *config =
        config_load(&(struct config_request){ .subsystem = "MASTER", .is_quiet = true }, &error);
    AUTO_STRINGS lines = { 0 };

    text_split(written, "\n", &lines);
    ARRAY_FOREACH(line, &lines) {
        char *value = *line;
        const char *knob = strsep(&value, " ");

        if (config == NULL || *knob == '#' || text_equal(knob, "DAEMON_LIST")) {
            continue;
        }
        value += strlen("= ");
        if (!text_equal_nocase(config_text(config, knob) ?: "", value)) {
            tool_warn("%s overrides the pool's %s = %s; remove that, unless it is meant",
                      config_source(config, knob) ?: "another file", knob, value);
        }
    }
}

static int store_all(const struct join *join, struct message *reply, struct error *error)
{
    AUTO_FREE char *path = path_join(join->config_folder, CONFIG_FILE);
    AUTO_BUFFER text = { 0 };

    if (compose_config(join, reply->header, &text, error) < 0 ||
        (join->is_access_point ? store_keys(&join->site, reply, error)
                               : store_token(&join->site, reply, error)) < 0) {
        return -1;
    }
    if (file_replace(path, text.data, text.length, 0644, error) < 0) {
        return -1;
    }
    warn_of_overrides(buffer_text(&text));
    return 0;
}

static int enrol(const struct join *join, struct error *error)
{
    AUTO_FREE char *place = address_format(&join->manager, NULL);
    AUTO_MESSAGE reply = { 0 };

    /* A host that has joined already keeps its name, so that joining twice does no harm. */
    if (!join->is_access_point &&
        ask_to_renew(&join->site, place, join->name, &reply, error) == 0) {
        return store_all(join, &reply, error);
    }

    const struct destination collector = { SERVICE_COLLECTOR, .address = place,
                                           .token = token_text(join->invitation) };
    AUTO(client) *client = client_open(join->site.config, &collector, error);
    AUTO(classad) *request = message_header("enrol");

    classad_set_string(request, "Name", join->name);
    classad_set_integer(request, "Lifetime", join->settings->lifetime_s);
    if (client == NULL || client_call(client, request, NULL, &reply, error) < 0) {
        return -1;
    }
    return store_all(join, &reply, error);
}

/* All that can be found wrong before a name is taken. */
static int prepare(struct join *join, struct error *error)
{
    struct config *config = join->site.config;
    const char *manager = join->settings->pool ?: token_get(join->invitation, "manager", "");
    const char *key_path = key_place_of(config).pool_path;

    join->is_access_point = text_equal(token_get(join->invitation, "role", ""), "access");
    join->name = join->settings->name ?: site_text(&join->site, "FULL_HOSTNAME");
    if (strchr(join->name, '.') == NULL && config_text(config, "DEFAULT_DOMAIN_NAME") != NULL) {
        return error_set(error, "DEFAULT_DOMAIN_NAME would change the name %s; give it in full",
                         join->name);
    }
    config_list(config, "LOCAL_CONFIG_DIR", &join->config_folders);
    if (join->config_folders.count == 0) {
        return error_set(error, "LOCAL_CONFIG_DIR is not set, so the settings have nowhere to go");
    }
    join->config_folder = join->config_folders.items[join->config_folders.count - 1];
    if (join->is_access_point && join->settings->lifetime_s >= 0) {
        return error_set(error, "an access point gets the pool's keys, which have no -lifetime");
    }
    if (!join->is_access_point && access(key_path, F_OK) == 0) {
        return error_set(error,
                         "this host holds a signing key, %s. If that is of this pool, add \"use "
                         "ROLE : Execute\" to its configuration; if not, move the key away",
                         key_path);
    }
    if (address_configured_collector(config, manager, &join->manager, error) < 0 ||
        prepare_folder(join->config_folder, 0755, error) < 0 ||
        prepare_folder(secrets_folder(join), 0700, error) < 0) {
        return -1;
    }
    return give_to_daemons(&join->site, secrets_folder(join), error);
}

static int read_invitation(const char *file, struct tokens *tokens, struct error *error)
{
    const char *source = file ?: "standard input";

    if (file == NULL && isatty(STDIN_FILENO)) {
        fputs("Paste the token, and then press Enter and Control-D.\n", stderr);
    }
    if ((file ? token_file_read(file, tokens, error)
              : token_file_read_fd(STDIN_FILENO, source, tokens, error)) < 0) {
        return -1;
    }
    /* A file grows by a line with each token that is made into it. */
    if (tokens->count == 0 ||
        !text_equal(token_get(tokens->items[tokens->count - 1], "scope", ""), JOIN_SCOPE)) {
        return error_set(error,
                         "%s has no token for joining; make one on the manager with "
                         "condor_token_create -join execute, or -join access",
                         source);
    }
    return 0;
}

static int join_pool(const struct settings *settings, struct error *error)
{
    static struct join join;
    AUTO_TOKENS tokens = { 0 };
    struct stat status;

    if (read_invitation(settings->file, &tokens, error) < 0) {
        return -1;
    }
    join = (struct join){ .settings = settings, .invitation = tokens.items[tokens.count - 1] };
    if (site_load(&join.site, "MASTER", error) < 0 || prepare(&join, error) < 0 ||
        enrol(&join, error) < 0) {
        return -1;
    }
    if (settings->file != NULL && lstat(settings->file, &status) == 0 && S_ISREG(status.st_mode) &&
        unlink(settings->file) < 0) {
        tool_warn("cannot delete %s, which lets others join: %s", settings->file, strerror(errno));
    }
    printf("%s has joined %s as an %s point. Now start or restart its daemons.\n", join.name,
           token_get(join.invitation, "iss", ""), join.is_access_point ? "access" : "execute");
    return 0;
}

int main(int argc, char **argv)
{
    static struct settings settings = { .lifetime_s = -1 };
    const struct option_group groups[] = { { options, &settings }, { 0 } };
    const struct command_line line = {
        .usage = "[OPTION]... [FILE]",
        .summary = "Joins a pool with the token on standard input, or in FILE, which it deletes.",
        .groups = groups,
        .operand = set_file,
    };
    struct error error;

    (void)argc;
    umask(022);
    if (options_parse(&line, argv, &error) < 0 ||
        (settings.is_renewal ? renew(&settings, &error) : join_pool(&settings, &error)) < 0) {
        return tool_fail(&error);
    }
    return tool_finish(EXIT_SUCCESS);
}
