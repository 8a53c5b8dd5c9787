#include "daemons/starter/lobby.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemons/starter/visit.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/log.h"
#include "lib/job/visit.h"
#include "lib/wire/local.h"

enum {
    VISITOR_LIMIT = 64,
    PARTING_MS = 2000,
};

struct lobby {
    struct tether *tether;
    const struct launcher *launcher;
    const struct classad *job; /* NULL until it is launched */
    const struct classad *slot;
    struct map visitors; /* by their ids */
    struct timer *parting;
    int64_t count; /* of all time */
};

struct visitor {
    struct lobby *lobby;
    char *id;
    struct visit *visit;
    int lock_fd;
};

static void see_out(struct visitor *visitor)
{
    map_remove(&visitor->lobby->visitors, visitor->id);
    visit_free(visitor->visit);
    close_at(&visitor->lock_fd);
    free(visitor->id);
    free(visitor);
}

static void on_visit_over(void *context)
{
    const struct tether *tether = ((struct visitor *)context)->lobby->tether;

    see_out(context);
    tether->settled(tether->context);
}

static void see_all_out(struct lobby *lobby)
{
    MAP_FOREACH(entry, &lobby->visitors) {
        see_out(map_value(entry));
    }
}

static void on_parting_too_slow(void *context)
{
    struct lobby *lobby = context;

    see_all_out(lobby);
    lobby->tether->settled(lobby->tether->context);
}

static int check_rules(const struct lobby *lobby, const struct classad *question,
                       struct error *error)
{
    const struct site *site = lobby->tether->site;
    const char *sshd = config_text(site->config, "SSH_TO_JOB_SSHD") ?: "";
    AUTO(expr) *condition = site_formula(site, "ENABLE_SSH_TO_JOB");

    if (condition != NULL && !expr_holds(condition, lobby->slot, lobby->job)) {
        return error_set(error, "its machine does not allow that (ENABLE_SSH_TO_JOB)");
    }
    if (classad_boolean(question, "WantsSsh", false) && access(sshd, X_OK) < 0) {
        return error_set(error,
                         "its machine has no sshd at \"%s\" (SSH_TO_JOB_SSHD); a plain shell "
                         "or command needs none",
                         sshd);
    }
    if (strlen(classad_string(question, "Line", "")) > VISIT_LINE_BYTES) {
        return error_set(error, "a command can have at most %d bytes; send a script as input",
                         VISIT_LINE_BYTES);
    }
    if (map_count(&lobby->visitors) >= VISITOR_LIMIT) {
        return error_set(error, "it has %d sessions already", VISITOR_LIMIT);
    }
    return 0;
}

static int call_usher(const struct lobby *lobby, bool is_inside, struct error *error)
{
    int ends[2];

    if (is_inside) {
        AUTO_FREE char *door = container_door(lobby->slot);

        return local_connect(door, 1, error);
    }
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        return error_set_errno(error, "cannot make a socket");
    }
    launcher_visit(lobby->launcher, ends[1]);
    return ends[0];
}

static void add_variable(struct strings *environment, const char *name, const char *value)
{
    ARRAY_PUSH(environment, xasprintf("%s=%s", name, value));
}

/* An image need not have sshd, so that runs outside, and each of its sessions goes in. */
static void plan_sshd(struct lobby *lobby, const struct classad *question, struct strings *words,
                      struct strings *environment)
{
    ARRAY_PUSH(words, path_beside_program("kuntur_sshd"));
    strings_add(words, site_text(lobby->tether->site, "SSH_TO_JOB_SSHD"));
    ARRAY_PUSH(words, xasprintf(".condor_ssh_%lld", (long long)++lobby->count));
    add_variable(environment, SSH_KEY_VARIABLE, classad_string(question, "SshKey", ""));
    add_variable(environment, SSH_PUBLIC_KEY_VARIABLE,
                 classad_string(question, "SshPublicKey", ""));
    add_variable(environment, SSH_SHELLS_VARIABLE, classad_string(question, "Shells", ""));
    add_variable(environment, SSH_DOOR_VARIABLE,
                 container_is_wanted(lobby->slot) ? CONTAINER_DOOR : "");
}

/* An interactive job lasts for as long as any such lock does. */
static int sign_in(const struct sandbox *sandbox)
{
    const int fd = openat(sandbox->fd, VISITORS_FILE,
                          O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);

    if (fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) == 0) {
        (void)!ftruncate(fd, 1);
    }
    return fd;
}

static struct visitor *admit(struct lobby *lobby, const struct classad *question,
                             struct error *error)
{
    const bool wants_ssh = classad_boolean(question, "WantsSsh", false);
    const int call_fd = call_usher(lobby, container_is_wanted(lobby->slot) && !wants_ssh, error);
    AUTO_STRINGS words = { 0 };
    AUTO_STRINGS environment = { 0 };

    if (call_fd < 0) {
        return NULL;
    }
    if (wants_ssh) {
        plan_sshd(lobby, question, &words, &environment);
    } else {
        visit_command(classad_string(question, "Shells", ""), classad_string(question, "Line", ""),
                      &words);
    }
    if (classad_lookup(question, "Term") != NULL) {
        add_variable(&environment, "TERM", classad_string(question, "Term", ""));
    }

    struct visitor *visitor = NEW(struct visitor);

    *visitor = (struct visitor){ lobby, xstrdup(classad_string(question, "Visit", "")), NULL, -1 };
    map_put(&lobby->visitors, visitor->id, visitor);
    visitor->visit =
        visit_new(lobby->tether, call_fd,
                  (struct usher_plan){ .arguments = &words, .environment = &environment }, question,
                  on_visit_over, visitor, error);
    if (visitor->visit == NULL) {
        see_out(visitor);
        return NULL;
    }
    visitor->lock_fd = sign_in(lobby->tether->sandbox);
    log_info("the owner of job %d.%d has entered it", lobby->tether->run.job.cluster,
             lobby->tether->run.job.proc);
    return visitor;
}

/* Returns the new visitor, or else fills in the answer. To knock is to ask without coming in. */
static struct visitor *greet(struct lobby *lobby, const struct request *request,
                             struct classad *answer)
{
    const char *verb = classad_string(request->header, "Verb", "");
    const char *obstacle = lobby->job != NULL && tether_is_meant(lobby->tether, request)
                               ? launcher_obstacle(lobby->launcher)
                               : "it has not started yet";
    struct visitor *visitor = NULL;
    struct error error;

    if (!text_equal(verb, "knock") && classad_lookup(request->header, "Shells") == NULL) {
        classad_set_string(answer, "Failure", "the session is over");
    } else if (obstacle != NULL) {
        classad_set_string(answer, "Unavailable", obstacle);
    } else if (check_rules(lobby, request->header, &error) < 0 ||
               (!text_equal(verb, "knock") &&
                (visitor = admit(lobby, request->header, &error)) == NULL)) {
        classad_set_string(answer, "Failure", error.message);
    } else {
        classad_set_string(answer, "RemoteHost", classad_string(lobby->slot, "Name", ""));
    }
    return visitor;
}

void lobby_serve(struct lobby *lobby, const struct request *request)
{
    AUTO(classad) *answer = classad_new();
    struct visitor *visitor =
        map_get(&lobby->visitors, classad_string(request->header, "Visit", ""))
            ?: greet(lobby, request, answer);

    if (visitor != NULL) {
        visit_serve(visitor->visit, request);
    } else {
        visit_answer(lobby->tether, classad_integer(request->header, "Serial", 0), answer, NULL);
    }
}

void lobby_open(struct lobby *lobby, const struct launcher *launcher, const struct classad *job,
                const struct classad *slot)
{
    lobby->launcher = launcher;
    lobby->job = job;
    lobby->slot = slot;
}

void lobby_finish(struct lobby *lobby)
{
    if (!lobby_is_settled(lobby)) {
        timer_after(lobby->parting, PARTING_MS);
    }
}

bool lobby_is_settled(const struct lobby *lobby)
{
    return map_count(&lobby->visitors) == 0;
}

void lobby_close(struct lobby *lobby)
{
    see_all_out(lobby);
    timer_cancel(lobby->parting);
    lobby_open(lobby, NULL, NULL, NULL);
}

struct lobby *lobby_new(struct tether *tether)
{
    struct lobby *lobby = NEW(struct lobby);

    *lobby = (struct lobby){ tether, .parting = timer_new(on_parting_too_slow, lobby) };
    return lobby;
}
