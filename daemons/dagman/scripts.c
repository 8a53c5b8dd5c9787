#include "daemons/dagman/scripts.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemons/dagman/narration.h"
#include "daemons/dagman/nodes_log.h"
#include "daemons/dagman/out.h"
#include "daemons/dagman/script_words.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"

enum {
    VALUE_NOT_STARTED = 127,
    COPY_BYTES = 64 * 1024,
};

struct script {
    uint32_t node;
    enum dag_script_kind kind;
    pid_t pid;
    int capture_fd; /* holds its output for the DEBUG file; or -1 */
    struct strings words;
};

struct scripts {
    struct dagman *dagman;
    struct map running; /* by pid */
};

static void script_free(struct script *script)
{
    if (script != NULL) {
        close_at(&script->capture_fd);
        strings_release(&script->words);
        free(script);
    }
}

DEFINE_AUTO(script, script_free)

/* Several scripts may share the file, so each one's output goes there in one piece. */
static int keep_output(const struct dag_node *node, const struct script *script, int32_t value,
                       struct error *error)
{
    AUTO_FREE char *path = path_join(node->folder, node->scripts[script->kind]->debug_file);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_CLOEXEC, 0666);
    AUTO_BUFFER text = { 0 };
    ssize_t count = 0;

    buffer_printf(&text, "*** Node=%s Type=%s Status=%d Completion=%" PRId64 " Cmd='", node->name,
                  dag_script_names[script->kind], value, clock_wall_s());
    ARRAY_FOREACH(word, &script->words) {
        buffer_printf(&text, "%s%s", word == script->words.items ? "" : " ", *word);
    }
    buffer_add_text(&text, "'\n");
    for (off_t offset = 0; text.length > 0; offset += count) {
        if (fd < 0 || file_write_all(fd, text.data, text.length) < 0) {
            return error_set_errno(error, "cannot write %s", path);
        }
        buffer_truncate(&text, 0);
        count = pread(script->capture_fd, buffer_reserve(&text, COPY_BYTES), COPY_BYTES, offset);
        buffer_advance(&text, count > 0 ? count : 0);
    }
    return 0;
}

static void report_end(struct dagman *dagman, const struct script *script, int32_t value)
{
    const struct dag_node *node = dagman_node(dagman, script->node);
    const struct dag_script *plan = node->scripts[script->kind];
    struct error error;

    if (script->capture_fd >= 0 && keep_output(node, script, value, &error) < 0) {
        out_warn(error.message);
    }
    timer_soon(dagman->step);
    if (value == plan->defer_value) {
        out_tell("Deferring %s script of Node %s for %d seconds (exit status was %d)...",
                 dag_script_names[script->kind], node->name, plan->defer_s, value);
        run_script_deferred(dagman->run, script->node, script->kind, clock_steady_ms());
        return;
    }
    narrate_script_end(dagman, script->node, script->kind, value);
    /* These two leave nothing that a later DAGMan has to know. */
    if (script->kind == DAG_HOLD || (script->kind == DAG_PRE && value == 0)) {
        dagman->run->wall_ms = clock_wall_ms();
        run_script_ended(dagman->run, script->node, script->kind, value);
    } else {
        nodes_log_add_script_end(dagman->log, script->node, script->kind, value);
    }
}

static void reap(void *context)
{
    struct scripts *scripts = context;
    int status = 0;

    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        AUTO_FREE char *key = xasprintf("%d", pid);
        AUTO(script) *script = map_remove(&scripts->running, key);

        if (script != NULL) {
            report_end(scripts->dagman, script,
                       WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status));
        }
    }
}

struct scripts *scripts_new(struct dagman *dagman)
{
    struct scripts *scripts = NEW(struct scripts);

    scripts->dagman = dagman;
    loop_on_signal(SIGCHLD, reap, scripts);
    return scripts;
}

static void direct(posix_spawn_file_actions_t *actions, int stream, int fd)
{
    if (fd >= 0) {
        posix_spawn_file_actions_adddup2(actions, fd, stream);
    } else {
        posix_spawn_file_actions_addopen(actions, stream, "/dev/null", O_RDWR, 0);
    }
}

/* Returns 0 or an errno. */
static int spawn(const struct dag_node *node, struct script *script)
{
    const struct dag_script *plan = node->scripts[script->kind];
    char **words = strings_terminated(&script->words);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;

    if (plan->debug_file && (script->capture_fd = memfd_create("script", MFD_CLOEXEC)) < 0) {
        return errno;
    }
    posix_spawn_file_actions_init(&actions);
    direct(&actions, STDIN_FILENO, -1);
    direct(&actions, STDOUT_FILENO, plan->keeps_output ? script->capture_fd : -1);
    direct(&actions, STDERR_FILENO, plan->keeps_errors ? script->capture_fd : -1);
    if (*node->folder != '\0') {
        posix_spawn_file_actions_addchdir_np(&actions, node->folder);
    }
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);

    const int failure = posix_spawn(&script->pid, words[0], &actions, &attributes, words, environ);

    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static const char *remedy(int failure)
{
    return failure == ENOENT    ? "; PATH is not searched, and its #! line has to name a program"
           : failure == EACCES  ? "; run chmod +x on it"
           : failure == ENOEXEC ? "; give it a first line such as #!/bin/sh"
                                : "";
}

void scripts_start(struct scripts *scripts, uint32_t node, enum dag_script_kind kind)
{
    struct dagman *dagman = scripts->dagman;
    AUTO(script) *script = NEW(struct script);
    struct error error;

    *script = (struct script){ .node = node, .kind = kind, .capture_fd = -1 };
    script_words(dagman->run, node, kind, dagman->id.cluster, &script->words);
    narrate_script_start(dagman, node, kind);

    const int failure = spawn(dagman_node(dagman, node), script);

    if (failure == 0) {
        AUTO_FREE char *key = xasprintf("%d", script->pid);

        map_put(&scripts->running, key, TAKE(script));
        return;
    }

    AUTO_FREE char *path = path_join(dagman_node(dagman, node)->folder, script->words.items[0]);

    error_set(&error, "cannot run %s: %s%s", path, strerror(failure), remedy(failure));
    narrate_obstacle(dagman, node, &error);
    report_end(dagman, script, VALUE_NOT_STARTED);
}

void scripts_abandon(struct scripts *scripts)
{
    MAP_FOREACH(entry, &scripts->running) {
        AUTO(script) *script = map_value(entry);

        kill(-script->pid, SIGKILL);
    }
    map_release(&scripts->running);
}
