#include "tools/condor_ssh_to_job/openssh.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/tree.h"
#include "lib/base/words.h"
#include "lib/job/arguments.h"

#define HOST "condor-job"
#define PROGRAM_VARIABLE "KUNTUR_PROXY_PROGRAM"

enum {
    KEY_LIMIT_BYTES = 64 * 1024,
    PAUSE_MS = 60 * 1000,
    SHELL_SIGNAL_BASE = 128,
};

static int run(struct caller *caller, struct strings *words, const sigset_t *mask,
               struct error *error)
{
    AUTO_BUFFER shown = { 0 };
    posix_spawnattr_t attributes;
    pid_t pid = 0;
    int wait_status = 0;

    ARRAY_FOREACH(word, words) {
        words_add(&shown, *word);
    }
    caller_trace(caller, "running %s", buffer_text(&shown));
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, mask);

    const int failure =
        posix_spawnp(&pid, words->items[0], NULL, &attributes, strings_terminated(words), environ);

    posix_spawnattr_destroy(&attributes);
    if (failure != 0) {
        errno = failure;
        return error_set_errno(error, "cannot run %s, of OpenSSH's client", words->items[0]);
    }
    /* The keyboard's signals reach it too, and sftp goes on after one. */
    while (waitpid(pid, &wait_status, WNOHANG) == 0) {
        const int number = caller_pause(caller, PAUSE_MS);

        if (number == SIGTERM || number == SIGHUP) {
            (void)kill(pid, number);
        }
    }
    if (wait_status == 0) {
        caller->interruption = 0;
    }
    return WIFSIGNALED(wait_status) ? SHELL_SIGNAL_BASE + WTERMSIG(wait_status)
                                    : WEXITSTATUS(wait_status);
}

static int read_key(const char *folder, const char *name, struct buffer *key, struct error *error)
{
    AUTO_FREE char *path = path_join(folder, name);

    return file_read(path, KEY_LIMIT_BYTES, key, error);
}

int openssh_put_key(const char *folder, struct classad *opening, struct error *error)
{
    AUTO_BUFFER key = { 0 };
    AUTO_BUFFER public_key = { 0 };

    if (read_key(folder, "key", &key, error) < 0 ||
        read_key(folder, "key.pub", &public_key, error) < 0) {
        return -1;
    }
    classad_set_boolean(opening, "WantsSsh", true);
    classad_set_string(opening, "SshKey", buffer_text(&key));
    classad_set_string(opening, "SshPublicKey", buffer_text(&public_key));
    return 0;
}

static int make_key(struct caller *caller, const struct openssh_order *order, const char *folder,
                    struct error *error)
{
    AUTO_FREE char *known_hosts = path_join(folder, "known_hosts");
    AUTO_STRINGS words = { 0 };
    AUTO_BUFFER line = { 0 };

    (void)words_split("ssh-keygen -q -t ed25519 -N '' -C '' -f", &words);
    ARRAY_PUSH(&words, path_join(folder, "key"));
    if (arguments_split(order->keygen_options, &words, error) < 0) {
        return error_prefix(error, "-keygen-options");
    }

    const int status = run(caller, &words, order->signal_mask, error);

    if (status != 0) {
        return status < 0 ? -1 : error_set(error, "ssh-keygen has failed");
    }
    buffer_add_text(&line, HOST " ");
    return read_key(folder, "key.pub", &line, error) < 0
               ? -1
               : file_replace(known_hosts, line.data, line.length, 0600, error);
}

static void add_option(struct buffer *words, const char *option, const char *value)
{
    if (value != NULL) {
        words_add(words, option);
        words_add(words, value);
    }
}

/* The client gives its ProxyCommand to the user's shell, so that holds nothing but a variable. */
static void brief_proxy(const struct caller *caller, const struct openssh_order *order,
                        const char *folder)
{
    AUTO_FREE char *program = path_beside_program("condor_ssh_to_job");
    AUTO_BUFFER words = { 0 };

    add_option(&words, "-key-folder", folder);
    add_option(&words, "-shells", order->shells);
    add_option(&words, "-name", caller->schedd.name);
    add_option(&words, "-pool", caller->schedd.pool);
    add_option(&words, "-address", caller->schedd.address);
    buffer_printf(&words, "%s %d.%d", caller->is_verbose ? " -debug" : "", caller->job.cluster,
                  caller->job.proc);
    (void)setenv(PROGRAM_VARIABLE, program, true);
    (void)setenv(PROXY_VARIABLE, words.data, true);
}

/* Of two values for an option, OpenSSH takes the first. */
static int plan_client(const struct openssh_order *order, const char *folder, struct strings *words,
                       struct error *error)
{
    AUTO_STRINGS given = { 0 };

    if (arguments_split(order->command, &given, error) < 0) {
        return error_prefix(error, "-ssh");
    }
    if (given.count == 0) {
        return error_set(error, "-ssh needs a program, such as ssh, scp or sftp");
    }

    const bool is_scp = text_equal(basename(given.items[0]), "scp");
    const bool is_sftp = text_equal(basename(given.items[0]), "sftp");

    strings_add(words, given.items[0]);
    strings_add(words, "-oProxyCommand=\"$" PROGRAM_VARIABLE "\" " PROXY_OPTION);
    text_split("-oHostKeyAlias=" HOST " -oStrictHostKeyChecking=yes -oIdentitiesOnly=yes "
               "-oUpdateHostKeys=no -oCheckHostIP=no -oCanonicalizeHostname=no -oControlPath=none "
               "-oVerifyHostKeyDNS=no -oPreferredAuthentications=publickey",
               " ", words);
    ARRAY_PUSH(words, xasprintf("-oIdentityFile=\"%s/key\"", folder));
    ARRAY_PUSH(words, xasprintf("-oUserKnownHostsFile=\"%s/known_hosts\"", folder));
    if (order->x11_option != NULL && !is_scp && !is_sftp) {
        strings_add(words, order->x11_option);
    }
    for (size_t i = 1; i < given.count; i++) {
        strings_add(words, given.items[i]);
    }
    if (!is_scp && !(is_sftp && *order->arguments != NULL)) {
        strings_add(words, HOST);
    }
    for (char **argument = order->arguments; *argument != NULL; argument++) {
        strings_add(words, *argument);
    }
    return 0;
}

int openssh_run(struct caller *caller, const struct openssh_order *order, struct error *error)
{
    AUTO_FREE char *folder = path_join(getenv("TMPDIR") ?: "/tmp", "condor_ssh_to_job-XXXXXX");
    AUTO_STRINGS words = { 0 };
    struct error ignored;

    if (mkdtemp(folder) == NULL) {
        return error_set_errno(error, "cannot make the folder %s for a key", folder);
    }
    brief_proxy(caller, order, folder);

    const int status =
        plan_client(order, folder, &words, error) < 0 || make_key(caller, order, folder, error) < 0
            ? -1
            : run(caller, &words, order->signal_mask, error);

    (void)tree_remove(AT_FDCWD, folder, &ignored);
    return status;
}
