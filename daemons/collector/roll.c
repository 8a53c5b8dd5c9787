#include "daemons/collector/roll.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/unique_id.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/log.h"
#include "lib/daemon/policy.h"
#include "lib/daemon/server.h"
#include "lib/daemon/trust.h"

enum {
    HOST_LIMIT = 200 * 1000,
    NAME_LIMIT_BYTES = 240,
    LOOKS_PER_JOIN = 3, /* at others' entries, so that the expired go faster than any come */
};

struct roll {
    struct daemon *daemon;
    struct registry *registry;
    char *folder;
    struct map hosts;      /* the identity of each one's token, by its name in lower case */
    struct worker *writer; /* made for the first change */
};

/* A host's credentials, which are sent once its entry is durable. */
struct admission {
    struct roll *roll;
    struct token *token;
    char *former; /* the entry that it replaces, or NULL */
    struct buffer keys;
    struct reply *reply;
    int status;
    struct error error;
};

static int read_entry(struct roll *roll, const char *name, struct error *error)
{
    AUTO_FREE char *path = path_join(roll->folder, name);
    AUTO_BUFFER identity = { 0 };

    if (file_read(path, TOKEN_LIMIT_BYTES, &identity, error) < 0) {
        return -1;
    }

    AUTO(token) *token = token_from_identity(roll->daemon->key, buffer_text(&identity), error);

    if (token != NULL && token_has_expired(token)) {
        (void)unlink(path);
    } else {
        map_put(&roll->hosts, name, buffer_take(&identity));
    }
    return 0;
}

static int read_entries(struct roll *roll, struct error *error)
{
    AUTO_STRINGS names = { 0 };

    if (file_list_folder(roll->folder, &names, error) < 0 && error->number != ENOENT) {
        return -1;
    }
    ARRAY_FOREACH(name, &names) {
        if (read_entry(roll, *name, error) < 0) {
            return -1;
        }
    }
    return 0;
}

struct roll *roll_open(struct daemon *daemon, struct registry *registry)
{
    struct roll *roll = NEW(struct roll);
    struct error error;

    *roll = (struct roll){ .daemon = daemon,
                           .registry = registry,
                           .folder = path_join(site_text(&daemon->site, "SPOOL"), "hosts"),
                           .hosts.ignores_case = true };
    if (read_entries(roll, &error) < 0) {
        daemon_give_up(&error);
    }
    return roll;
}

static struct worker *writer_of(struct roll *roll)
{
    roll->writer = roll->writer ?: worker_new();
    return roll->writer;
}

static void write_entry(void *context)
{
    struct admission *admission = context;
    const char *folder = admission->roll->folder;
    const char *identity = token_identity(admission->token);
    AUTO_FREE char *path = path_join(folder, token_get(admission->token, "host", ""));

    admission->status =
        file_make_lasting_folders(folder, 0755, &admission->error) < 0
            ? -1
            : file_replace(path, identity, strlen(identity), 0644, &admission->error);
}

static void on_entry_written(void *context)
{
    AUTO_FREE struct admission *admission = context;
    AUTO(token) *token = admission->token;
    AUTO_FREE char *former = admission->former;
    AUTO_BUFFER keys = admission->keys;
    struct map *hosts = &admission->roll->hosts;
    const char *name = token_get(token, "host", "");
    struct classad *answer = reply_header(admission->reply);

    if (admission->status < 0) {
        free(former ? map_put(hosts, name, TAKE(former)) : map_remove(hosts, name));
        log_warning("cannot enrol %s: %s", name, admission->error.message);
        reply_fail(admission->reply, &admission->error);
        return;
    }
    log_info("has given %s %s", name, keys.length > 0 ? "the signing keys" : "a host's token");
    classad_set_string(answer, "Token", token_text(token));
    classad_set_string(answer, "UidDomain",
                       site_text(&admission->roll->daemon->site, "UID_DOMAIN"));
    reply_finish(admission->reply, &keys);
}

static void add_keys(const struct signing_key *chain, struct buffer *body)
{
    for (const struct signing_key *key = chain; key != NULL; key = key->next) {
        AUTO(classad) *ad = classad_new();

        classad_set_string(ad, "Name", key->name);
        classad_set_string(ad, "Material", key->material);
        classad_encode(ad, CLASSAD_WHOLE, body);
    }
}

static int admit(struct roll *roll, struct request *request, struct token *token, bool gets_keys)
{
    if (token == NULL) {
        return -1;
    }

    struct admission *admission = NEW(struct admission);

    *admission = (struct admission){
        .roll = roll,
        .token = token,
        .former =
            map_put(&roll->hosts, token_get(token, "host", ""), xstrdup(token_identity(token))),
        .reply = request_defer(request),
    };
    if (gets_keys) {
        add_keys(roll->daemon->key, &admission->keys);
    }
    worker_run(writer_of(roll), write_entry, on_entry_written, admission);
    return 0;
}

static struct token *issue(const struct roll *roll, const char *host, const char *role,
                           const char *id, int64_t expiry_s, struct error *error)
{
    AUTO_FREE char *subject = xasprintf("condor@%s", host);
    AUTO_FREE char *scope = policy_scope(ACCESS_ADVERTISE_STARTD | ACCESS_ADVERTISE_MASTER);
    const struct token_field fields[] = {
        { "sub", subject }, { "scope", scope }, { "daemon", role },
        { "host", host },   { "jti", id },      { 0 },
    };

    return token_issue_until(roll->daemon->key, fields, expiry_s, error);
}

/* The name in lower case, for the caller to free. It is fit to name a file. */
static char *checked_name(const char *name, struct error *error)
{
    AUTO_FREE char *lower = xstrdup(name);

    for (char *letter = lower; *letter != '\0'; letter++) {
        *letter = (char)tolower((unsigned char)*letter);
    }
    if (!isalnum((unsigned char)*lower) || strlen(lower) > NAME_LIMIT_BYTES ||
        lower[strspn(lower, "abcdefghijklmnopqrstuvwxyz0123456789.-_")] != '\0') {
        error_set(error, "\"%.300s\" is not a host's name: up to %d letters, digits, ., - and _",
                  name, NAME_LIMIT_BYTES);
        return NULL;
    }
    return TAKE(lower);
}

/* NULL if it has none, or its key is retired. */
static struct token *token_of(const struct roll *roll, const char *name)
{
    const char *identity = map_get(&roll->hosts, name);
    struct error lapsed;

    return identity ? token_from_identity(roll->daemon->key, identity, &lapsed) : NULL;
}

static bool is_taken(const struct roll *roll, const char *name)
{
    AUTO(token) *token = token_of(roll, name);
    struct error lapsed;

    /* A host that was given the key by hand has no entry. */
    return (token != NULL && trust_check(roll->daemon, token, &lapsed) == 0) ||
           registry_source(roll->registry, "DaemonMaster", name) != NULL ||
           text_equal_nocase(name, site_text(&roll->daemon->site, "FULL_HOSTNAME"));
}

static void delete_entry(void *path)
{
    (void)unlink(path);
}

/* Pilots come and go for as long as a collector runs. An entry that stays goes to the back. */
static void forget_some_expired(struct roll *roll)
{
    for (int i = 0; i < LOOKS_PER_JOIN && roll->hosts.first != NULL; i++) {
        AUTO_FREE char *name = xstrdup(map_key(roll->hosts.first));
        AUTO(token) *token = token_of(roll, name);
        AUTO_FREE char *identity = map_remove(&roll->hosts, name);

        if (token != NULL && token_has_expired(token)) {
            worker_run(writer_of(roll), delete_entry, free, path_join(roll->folder, name));
        } else {
            map_put(&roll->hosts, name, TAKE(identity));
        }
    }
}

int roll_enrol(struct roll *roll, struct request *request, struct error *error)
{
    const char *role = token_get(channel_token(request->channel), "role", "execute");
    const bool is_access_point = text_equal(role, "access");
    AUTO_FREE char *name = checked_name(classad_string(request->header, "Name", ""), error);
    const int64_t expiry_s = token_expiry_after(classad_integer(request->header, "Lifetime", -1));
    const struct unique_id id = unique_id_new();

    if (name == NULL) {
        return -1;
    }
    /* With the keys, an access point could take any name anyway. It joins again for new ones. */
    if (!is_access_point && is_taken(roll, name)) {
        error_format(error, EACCES,
                     "the name %s is taken; choose another with -name, or free it on the manager "
                     "with condor_token_revoke -host %s",
                     name, name);
        return -1;
    }
    forget_some_expired(roll);
    if (map_get(&roll->hosts, name) == NULL && map_count(&roll->hosts) >= HOST_LIMIT) {
        return error_set(error,
                         "%d hosts have joined; a restart of the collector forgets the expired",
                         HOST_LIMIT);
    }
    return admit(roll, request, issue(roll, name, role, id.text, expiry_s, error), is_access_point);
}

int roll_renew(struct roll *roll, struct request *request, struct error *error)
{
    const struct token *shown = channel_token(request->channel);
    AUTO_FREE char *name = request->peer->host ? checked_name(request->peer->host, error) : NULL;

    if (name == NULL) {
        return error_set(error, "only a host's token can be renewed");
    }
    return admit(
        roll, request,
        issue(roll, name, "execute", token_get(shown, "jti", NULL), token_expiry_s(shown), error),
        false);
}

static void on_revocation_saved(const struct error *failure, void *reply)
{
    if (failure != NULL) {
        reply_fail(reply, failure);
    } else {
        reply_finish(reply, NULL);
    }
}

static int check_revocable(const struct roll *roll, const char *name, struct error *error)
{
    AUTO(token) *token = token_of(roll, name);

    if (token == NULL) {
        return error_set(error, "no host has joined as %s; %s lists those that have", name,
                         roll->folder);
    }
    if (text_equal(token_get(token, "daemon", ""), "access")) {
        return error_set(error, "%s is an access point, and holds the signing key; change that",
                         name);
    }
    return 0;
}

int roll_revoke(struct roll *roll, struct request *request, struct error *error)
{
    const struct daemon *daemon = roll->daemon;
    const char *claim = classad_string(request->header, "Claim", "");
    const char *value = classad_string(request->header, "Value", "");
    const int64_t until_s = text_equal(claim, "jti") ? TOKEN_NEVER : clock_wall_s();

    if (text_equal(claim, "host") && check_revocable(roll, value, error) < 0) {
        return -1;
    }
    if (revocations_add(daemon->revocations, claim, value, until_s, error) < 0) {
        return -1;
    }
    log_info("%s has revoked the tokens whose %s is %s", request->peer->user, claim, value);
    revocations_save(daemon->revocations, on_revocation_saved, request_defer(request));
    server_spread_revocations(daemon->server);
    server_review(daemon->server);
    return 0;
}
